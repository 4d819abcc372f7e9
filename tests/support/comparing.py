"""One comparison of one field, over many pairs of normalised values."""

from onefold.clustering.config.schema import Config, Field
from onefold.clustering.matching.evidence import Comparer, paired


def outcomes(field, pairs, by_level=False):
    comparer = Comparer(Config(fields={"field": field}))
    comparer.cell("field", "", "", False) if by_level else comparer.similarity("field")
    packed = comparer.layout.pack([(value,) for pair in pairs for value in pair])
    units, compared = paired(packed, range(0, len(packed), 2), range(1, len(packed), 2))
    return comparer(units, units, compared)[:, 0].tolist()


def similarities(name, pairs):
    kind = {"relative": "number", "distance": "coordinates"}.get(name, "verbatim")
    return outcomes(Field(kind=kind, compare=name), pairs)
