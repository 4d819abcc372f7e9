"""The outcomes of comparing two values. A model learns what each is worth, field by field."""

from onefold.clustering.kernels.marking import kernel

DIFFERENT = 0
FAINT = 1  # this and the next two: ever more alike, in no way that has a name
PARTLY = 2
MOSTLY = 3
CONFLICT = 4  # alike but for a number: Fund II and Fund III
PART = 5  # one is a small part of the other: an initial, a year for a date
CLOSE = 6  # another form of it: a nickname, a word more or less
SLIP = 7  # a typing error apart
EQUAL = 8
LEVELS = 9

# A similarity from 0 to 1 has the level of the last of these that it reaches.
_CUTS = (0.2, 0.4, 0.55, 0.7, 0.8, 0.9)
SIMILARITY_LEVELS = (DIFFERENT, FAINT, PARTLY, MOSTLY, PART, CLOSE, SLIP)


@kernel
def level_of(similarity: float) -> int:
    """For two values that are not equal."""
    reached = 0
    while reached < len(_CUTS) and similarity >= _CUTS[reached]:
        reached += 1
    return SIMILARITY_LEVELS[reached]
