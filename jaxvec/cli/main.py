"""Picks the subcommand, and turns a user's mistake into one message."""

import gc
import importlib
import io
import os
import signal
import sys
from contextlib import suppress

from jaxvec.errors import JaxvecError, Stopped

COMMANDS = [
    *("train", "count", "sweep", "report"),
    *("neighbors", "analogy", "similarity", "odd", "evaluate", "export", "plot"),
    *("encode", "documents", "thesaurus", "retrofit"),
    *("probe", "apply", "arcs"),
]


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A word may lie outside the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Importing JAX makes a million lasting objects. To search them for garbage, again and again
    # and once more at exit, would take most of a second.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Runs one command line, and returns its exit status."""
    commands = {name: importlib.import_module(f"jaxvec.cli.{name}") for name in COMMANDS}
    name, *rest = arguments or ["--help"]
    try:
        if name in ("help", "-h", "--help"):
            print("Word embeddings in JAX. `jaxvec COMMAND --help` lists a command's flags.\n")
            print("\n".join(f"  {key:10} {module.__doc__}" for key, module in commands.items()))
        elif name not in commands:
            raise JaxvecError(f"There is no command {name!r}. Choose from {', '.join(COMMANDS)}.")
        else:
            commands[name].main(rest)
        sys.stdout.flush()
    except BrokenPipeError:  # As under `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (JaxvecError, OSError) as error:
        print(f"jaxvec: {error}", file=sys.stderr)
        return _alone(1)
    except Stopped as stopped:
        with suppress(BrokenPipeError):
            print(f"jaxvec: {stopped}", file=sys.stderr)
        return 128 + (stopped.signal or signal.SIGTERM)
    except KeyboardInterrupt:
        print("jaxvec: Interrupted.", file=sys.stderr)
        return _alone(130)
    return 0


def _alone(status: int) -> int:
    """An orderly exit from a joined run would wait minutes for processes that never come."""
    if (
        (jax := sys.modules.get("jax"))
        and hasattr(jax, "distributed")
        and jax.distributed.is_initialized()
    ):
        os._exit(status)
    return status
