"""What could explain a difference between rows, other than the flags that were varied."""

from collections.abc import Sequence

from jaxvec.sweeps.findings import Findings
from jaxvec.sweeps.rows import Row, differing

# The settings of the shortcuts, and then those that change what a shortcut costs.
_SHORTCUT_SETTINGS = "shared_negatives", "sharing_tiles", "path_slots", "halo", "tile_size"
_PRICE_SETTINGS = (
    *("model", "objective", "loss", "functions_sha256", "subwords", "doc2vec_mode"),
    *("negatives", "sampler", "noise_exponent", "context", "window", "window_weights"),
)


def notes(findings: Findings) -> list[str]:
    """A sentence on the automatic settings that differ, and one on the shortcuts, where due."""
    rows, found = [row for row in findings.rows if row.runs], []
    chosen = [name for name in findings.differences if any(name in row.automatic for row in rows)]
    if chosen:
        found.append(
            f"The automatic {_listed(chosen)} {'differ' if chosen[1:] else 'differs'} between the "
            "rows, which could explain a difference in scores. A value that is given stays fixed."
        )
    taken = list(dict.fromkeys(name for row in rows for name in _shortcuts(row)))
    settings = [dict.fromkeys(_PRICE_SETTINGS) | row.resolved for row in rows]
    if taken and (differing(settings, _PRICE_SETTINGS) or set(chosen) & set(_SHORTCUT_SETTINGS)):
        found.append(
            f"Shortcuts ({_listed(taken)}) can cost each row another price, which could explain a "
            "small difference in scores. The flag textbook turns them off."
        )
    return found


def _shortcuts(row: Row) -> list[str]:
    settings = row.resolved
    taken = {
        "shared negatives": settings.get("shared_negatives"),
        "sampled paths": settings.get("path_slots"),
        "windows cut at a tile's edge": settings.get("halo") is False,
    }
    return [name for name, is_taken in taken.items() if is_taken]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
