"""How two given names, or two surnames, compare."""

from onefold.clustering.kernels.arrays import Text
from onefold.clustering.kernels.basics import SPACE, equal, has_space, order_of, starts_with
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import Bits, edits, is_one_edit, jaro
from onefold.clustering.values.levels import CLOSE, DIFFERENT, FAINT, MOSTLY, PART, PARTLY, SLIP
from onefold.clustering.values.nicknames import (
    has_familiar_forms,
    is_mistyped_form,
    is_short_form,
    share_a_full_form,
    slot_of,
)
from onefold.clustering.values.tools import MOST_WORDS, Tools, letters, split

MAX_WORDS = 8


@kernel
def given_name_level(tools: Tools, a: Text, b: Text) -> int:
    return _level_of_several(tools, a, b) if has_space(a) or has_space(b) else _given_word(tools, a, b)


@kernel
def surname_level(tools: Tools, a: Text, b: Text) -> int:
    return _level_of_several(tools, a, b) if has_space(a) or has_space(b) else _spelling(tools.bits, a, b)


@kernel
def _given_word(tools: Tools, a: Text, b: Text) -> int:
    names, bits = tools.nicknames, tools.bits
    one, other = slot_of(names, a), slot_of(names, b)
    if is_short_form(names, one, other):
        return CLOSE
    level = _spelling(bits, a, b)
    if level >= CLOSE and has_familiar_forms(names, one) and has_familiar_forms(names, other):
        level = MOSTLY  # Paul and Paula are two names, not a slip
    if level < MOSTLY and min(len(a), len(b)) > 2:
        if share_a_full_form(names, one, other):
            return PARTLY  # Kate and Cathy
        if not (one and other) and is_mistyped_form(names, bits, b if one else a, one or other):
            return MOSTLY
    return FAINT if level == DIFFERENT and a[0] == b[0] and jaro(bits, a, b) > 0.7 else level


@kernel
def _spelling(bits: Bits, a: Text, b: Text) -> int:
    short, long = (a, b) if len(a) <= len(b) else (b, a)
    if len(short) == 1:
        return PART if long[0] == short[0] and 0 <= short[0] < 128 else DIFFERENT
    count = edits(bits, a, b)
    if count == 1 and len(long) > 2:
        return SLIP
    if starts_with(long, short):
        return CLOSE if len(short) > 2 else PART
    if count * 3 <= len(long):
        return MOSTLY
    return PARTLY if count * 2 <= len(long) else DIFFERENT


@kernel
def _level_of_several(tools: Tools, a: Text, b: Text) -> int:
    """Names of several words are as alike as their worst pair, and words may be left out of one."""
    if _spaces(a) != _spaces(b) and is_one_edit(tools.bits, a, b):
        return SLIP
    fewer, more = (
        split(a, tools.words[:MAX_WORDS]),
        split(b, tools.words[MOST_WORDS : MOST_WORDS + MAX_WORDS]),
    )
    if (len(fewer) - len(more) or order_of(a, b)) > 0:
        a, b, fewer, more = b, a, more, fewer
    worst, best = SLIP, DIFFERENT
    for word in fewer:
        level = DIFFERENT
        for other in more:
            x, y = letters(a, word), letters(b, other)
            level = max(level, SLIP if equal(x, y) else _given_word(tools, x, y))
        worst, best = min(worst, level), max(best, level)
    if worst < PART <= best:
        return PARTLY
    return min(worst, SLIP if len(fewer) == len(more) else CLOSE)


@kernel
def _spaces(text: Text) -> int:
    count = 0
    for unit in text:
        if unit == SPACE:
            count += 1
    return count
