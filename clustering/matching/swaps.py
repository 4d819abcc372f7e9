"""Given name and surname, entered in each other's columns. `evidence.py` has the same rule as a kernel."""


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
