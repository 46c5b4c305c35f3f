"""The memory that this process can still take. psutil sees only that of the whole host."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

ROOT = Path("/")

# For each version of control groups: where they are mounted, the files of a group's limit and of
# its use, and what its statistics put before `inactive_file` to include the groups below it.
_V2 = "sys/fs/cgroup", "memory.max", "memory.current", ""
_V1 = "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"


def available() -> int:
    """In bytes, under the limits of Docker, Kubernetes and Slurm too."""
    return max(0, min([psutil.virtual_memory().available, *_room_in_groups()]))


def _room_in_groups() -> Iterator[int]:
    """A limit may be set on the process's own group or on any above it."""
    for line in _text(ROOT / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, use_file, prefix = _V1 if controllers else _V2
        group = PurePosixPath(name.lstrip("/"))
        for folder in (ROOT / mount / each for each in (group, *group.parents)):
            if (limit := _text(folder / limit_file)).isdigit():
                statistics = dict(map(str.split, _text(folder / "memory.stat").splitlines()))
                # Cached files count as used, but the kernel drops them to make room.
                cached = (
                    statistics.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive")
                )
                yield int(limit) - int(_text(folder / use_file) or 0) + sum(map(int, cached))


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
