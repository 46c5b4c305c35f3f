"""Lines up a table's cells for a terminal."""


def aligned(table: list[list[str]]) -> str:
    """A column that is empty in every row takes no room."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True) if w) for row in table)
    return "\n".join(line.rstrip() for line in lines)
