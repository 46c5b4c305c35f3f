"""Users' objects from NumPy, JAX, pandas and Arrow, as plain Python. None of these is imported.

Several of them can be iterated, but not over what their user has in mind: a DataFrame gives the
names of its columns, and a dict its keys. Those are refused.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any

import numpy as np

from jaxvec.errors import JaxvecError

_AT_ONCE = 2**14  # Items of an Arrow array.


def items(given: Any, what: str, any_order: bool = False) -> Iterable[Any]:
    """The items of a list, a column, an array or an iterator, in their order.

    Args:
      given: the user's object.
      what: what it should hold, for a message, as "a list of sentences".
      any_order: whether a set will do. It is sorted, since its own order is not repeatable.
    """
    if type(given) in (list, tuple):
        return given
    if _is_arrow(given) and hasattr(given, "as_py"):  # One cell of a column of lists.
        return items(given.as_py(), what)
    remedy = ""
    if is_table(given) or isinstance(given, Mapping):
        remedy = ' Pick what you mean from it, as table["text"], or give a list of its rows.'
    elif is_sparse(given):
        remedy = " Its rows hold counts, not items."
    elif isinstance(given, Iterable) and not isinstance(given, str | bytes):
        if _is_arrow(given):
            starts = range(0, len(given), _AT_ONCE)  # type: ignore[arg-type]
            return chain.from_iterable(given[at : at + _AT_ONCE].to_pylist() for at in starts)  # type: ignore[index]
        if isinstance(given, Set) and not hasattr(given, "mapping"):  # A dict's keys have an order.
            if any_order:
                return sorted(given, key=str)
            raise JaxvecError(f"Give {what}. A set has no order.")
        if not hasattr(given, "__array__"):
            return given
        if np.ma.isMA(given):  # What is masked is padding.
            return np.ma.compressed(given).tolist() if np.ndim(given) == 1 else given
        if (array := np.asarray(given)).ndim:
            return array.tolist() if array.ndim == 1 else array
    raise JaxvecError(f"Give {what}, not {described(given)}.{remedy}")


def rows(given: Any, what: str, names: Sequence[str] = ()) -> Iterable[Any]:
    """`items`, where a table means its rows, since each item is a few words.

    A table that has all the `names` among its columns gives those, in that order.
    """
    if not is_table(given):
        return items(given, what, any_order=True)
    own = {str(name).lower(): name for name in _names(given)}
    chosen = [own[name] for name in names] if names and own.keys() >= set(names) else _names(given)
    return zip(*(items(given[name], what) for name in chosen), strict=True)


def scalar(given: Any) -> Any:
    """A library's single number or string as Python's own. Anything else stays as it is."""
    if _is_arrow(given) and hasattr(given, "as_py"):
        return given.as_py()
    return given.item() if getattr(given, "shape", None) == () and hasattr(given, "item") else given


def is_table(given: Any) -> bool:
    """A DataFrame, an Arrow table, or a data set with several columns."""
    return _names(given) is not None


def is_sparse(given: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return bool(sparse and sparse.issparse(given))


def described(given: Any) -> str:
    large = is_table(given) or is_sparse(given)
    return f"a whole {type(given).__name__}" if large else f"{given!r:.60}"


def _names(given: Any) -> Any:
    """Of a table's columns. A pandas Series would answer for a label of its index."""
    for name in "column_names", "columns":
        if hasattr(type(given), name):
            return getattr(given, name)
    return None


def _is_arrow(given: Any) -> bool:
    return type(given).__module__.startswith("pyarrow")
