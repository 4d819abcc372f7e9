"""Given name and surname, entered in each other's columns."""


def crosswise(names: list[int], row: tuple[str, ...], columns: list[tuple[str, ...]]) -> set[int]:
    """The positions in some columns of the rows that may have this row's names the other way round."""
    return {
        at
        for own, other in zip(names, reversed(names), strict=True)
        if row[own] and row[own] in columns[other]
        for at, value in enumerate(columns[other])
        if value == row[own]
    }


def aligned(
    names: list[int], a: tuple[str, ...], b: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The two rows, with one's names exchanged if they agree only crosswise. Their order does not matter."""
    if names:
        i, j = names
        if ((a[i] and a[i] == b[j]) or (a[j] and a[j] == b[i])) and a[i] != b[i] and a[j] != b[j]:
            row = list(max(a, b))
            row[i], row[j] = row[j], row[i]
            return (tuple(row), b) if a > b else (a, tuple(row))
    return a, b
