"""Converts a model of format 1, which weighed each field against strangers alone and had no roles."""

import base64
import math
import zlib
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from onefold.clustering.config.model import CELLS, FieldModel, Model, TextModel, damaged
from onefold.clustering.config.schema import Config, Field
from onefold.clustering.matching.frequencies import pack_shares
from onefold.clustering.values.levels import EQUAL, SIMILARITY_LEVELS


class _Field(Struct):
    m: list[float]  # by level of similarity, and last for equal values
    u: list[float]
    weight: float
    sampled: int = 0
    frequent: str = ""  # pairs of a checksum and a count


class _Text(Struct):
    weight: float
    minimum: float
    damping: int
    rarity: str


class _Model(Struct):
    records: int
    prior: float
    fields: dict[str, _Field]
    text: _Text


def upgraded(settings: dict[str, Any]) -> dict[str, Any]:
    """A configuration as plain data, with its model in today's format."""
    model = settings.get("model")
    if not isinstance(model, dict) or model.get("format") != 1:
        return settings
    try:
        return settings | {"model": msgspec.to_builtins(_converted(msgspec.convert(model, _Model)))}
    except (ValueError, LookupError, ZeroDivisionError, zlib.error, msgspec.ValidationError):
        raise damaged() from None


def _converted(old: _Model) -> Model:
    line = [[0, round(100 * old.text.weight)], [0, 0]]
    return Model(
        records=old.records,
        priors=[old.prior, 0.0],
        relations=[],
        fields={name: _converted_field(field) for name, field in old.fields.items()},
        text=TextModel(
            damping=old.text.damping, rarity=old.text.rarity, minimum=old.text.minimum, table=line
        ),
    )


def _converted_field(old: _Field) -> FieldModel:
    ratios, bits = [m / u for m, u in zip(old.m, old.u, strict=True)], [0.0] * CELLS
    for at, level in enumerate(SIMILARITY_LEVELS):
        bits[level] = math.log2(min(ratios[at:]))

    def share(count: int) -> float:
        return (count + 1 + 100 * old.u[-1]) / (old.sampled + 100)

    shares = [share(0), *(2 ** (0.5 - step) for step in range(1, CELLS - EQUAL))]
    bits[EQUAL:] = [max(0.0, math.log2(old.m[-1] / chance)) for chance in shares]
    packed = (
        zlib.decompressobj().decompress(base64.b64decode(old.frequent), 64 << 20) if old.frequent else b""
    )
    counts = np.frombuffer(packed, "<u4").reshape(-1, 2).tolist()
    return FieldModel(
        weight=old.weight,
        by_similarity=True,
        values=pack_shares({checksum: share(count) for checksum, count in counts}),
        table=[[round(100 * cell) for cell in bits], [0] * CELLS],
    )


def without_old_guesses(config: Config) -> Config:
    """To learn again after a converted model: less what the old learner chose and no key refers to."""
    if not config.model or any(field.role for field in config.model.fields.values()):
        return config
    vetoes = [veto for veto in config.match.veto if veto.firm or veto.below != 0.7]
    blocking = config.blocking
    terms = [*(term for rule in blocking.keys or () for term in rule), *(blocking.divide_by or ())]

    def is_guess(name: str, field: Field) -> bool:
        plain = replace(field, separator=None, date_order="dmy", day_zero="unix", without=[])
        is_plain = plain in (Field(kind=field.kind), Field(kind=field.kind, compare="chinese"))
        return is_plain and not any(name in term for term in terms)

    kept = {name: field for name, field in config.fields.items() if not is_guess(name, field)}
    fields = {
        name: replace(field, without=[n for n in field.without if n in kept]) for name, field in kept.items()
    }
    return replace(config, model=None, fields=fields, match=replace(config.match, veto=vetoes))
