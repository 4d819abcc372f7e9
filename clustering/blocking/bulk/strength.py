"""The strength of pruning, which Nascimento (2017) calls λ."""


def survivors(count: int, strength: float) -> int:
    """What is left of `count` after ⌊count · λ⌋ go. In floating point 100 * 0.29 falls just short of 29."""
    return count - int(round(count * strength, 9))
