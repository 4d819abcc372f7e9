"""Double Metaphone (Philips 2000), as a table of rules for one word.

Codes are not cut to four letters, and the rules that look across a space ("van ", "san ") are left out.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple


class _Rule(NamedTuple):
    pattern: str  # the letters that it consumes, and their surroundings; V is any vowel
    primary: str
    alternate: str
    applies: Callable[[str], bool] | None = None  # a condition on the whole word


def _slavo_germanic(word: str) -> bool:
    return "w" in word or "k" in word or "cz" in word


def _not_slavo_germanic(word: str) -> bool:
    return not _slavo_germanic(word)


def _germanic(word: str) -> bool:
    return word.startswith("sch")


def _not_like_danger(word: str) -> bool:
    return not word.startswith(("danger", "ranger", "manger"))


# At each position the first of the letter's rules that matches is used. A letter with none is silent.
_RULES = {
    **{vowel: [_Rule("^.", "A", "A")] for vowel in "aeiouy"},
    "b": [_Rule("bb?", "P", "P")],
    "c": [
        _Rule("(?<=[^V]a)ch(?![ie])|(?<=[bm]a)ch(?=er)|ch(?=ia)", "K", "K"),
        _Rule("^ca(?=esar)", "S", "S"),
        _Rule("(?<=.)ch(?=ae)", "K", "X"),
        _Rule("^ch(?=arac|aris|or(?!e)|ym|em)", "K", "K"),
        _Rule("ch", "K", "K", _germanic),
        _Rule("(?<=or)ch(?=es|id)|(?<=ar)ch(?=it)|ch(?=[ts])", "K", "K"),
        _Rule("(?<![^aoue])ch(?![^lrnmbhfvw])", "K", "K"),
        _Rule("^ch", "X", "X"),
        _Rule("ch", "K", "K", lambda word: word.startswith("mc")),
        _Rule("ch", "X", "K"),
        _Rule("(?<!wi)cz", "S", "X"),
        _Rule("ccia", "X", "X"),
        _Rule("(?<=^a)cc(?:[ie]|h(?!u))|(?<=u)cce(?=[es])", "KS", "KS"),
        _Rule("(?<!^m)cc(?:[ie]|h(?!u))", "X", "X"),
        _Rule("ci(?=[oea])", "S", "X"),
        _Rule("c[iey]", "S", "S"),
        _Rule("c(?:[kgq]|c(?![ei]))?", "K", "K"),
    ],
    "d": [_Rule("dg[iey]", "J", "J"), _Rule("dg", "TK", "TK"), _Rule("d[td]?", "T", "T")],
    "f": [_Rule("ff?", "F", "F")],
    "g": [
        _Rule("^gh(?=i)", "J", "J"),
        _Rule("(?<![V])gh", "K", "K"),
        _Rule("(?:(?<=[bhd].)|(?<=[bhd]..)|(?<=[bh]...)|(?<=i))gh", "", ""),
        _Rule("(?<=[cglrt].u)gh", "F", "F"),
        _Rule("gh", "K", "K"),
        _Rule("^g(?=n)", "", ""),
        _Rule("(?<=^[V])gn", "KN", "N", _not_slavo_germanic),
        _Rule("gn(?!ey)", "N", "KN", _not_slavo_germanic),
        _Rule("gn", "KN", "KN"),
        _Rule("gl(?=i)", "KL", "L", _not_slavo_germanic),
        _Rule("^g(?:y|e(?=[spblyir])|i(?=[blne]))", "K", "J"),
        _Rule("(?<![ei])ge(?=r)|(?<![eiro])gy", "K", "J", _not_like_danger),
        _Rule("g[eiy]|(?<=[ao])gg(?=i)", "K", "K", _germanic),
        _Rule("ge(?=t)", "K", "K"),
        _Rule("gi(?=er$)", "J", "J"),
        _Rule("g[eiy]|(?<=[ao])gg(?=i)", "J", "K"),
        _Rule("gg?", "K", "K"),
    ],
    "h": [_Rule("(?<![^V])h[V]", "H", "H")],
    "j": [
        _Rule("^j(?=ose$)", "H", "H"),
        _Rule("j(?=ose)", "J", "H"),
        _Rule("^jj?", "J", "A"),
        _Rule("(?<=[V])j(?=[ao])", "J", "H", _not_slavo_germanic),
        _Rule("j$", "J", ""),
        _Rule("(?<![skl])j(?![ltksnmbz])j?", "J", "J"),
        _Rule("jj?", "", ""),
    ],
    "k": [_Rule("^k(?=n)", "", ""), _Rule("kk?", "K", "K")],
    "l": [_Rule("(?<=i)ll(?=[oa]$)|(?<=a)ll(?=e$|e.*[ao]s?$)", "L", ""), _Rule("ll?", "L", "L")],
    "m": [_Rule("(?<=u)mb(?=$|er)|mm?", "M", "M")],
    "n": [_Rule("nn?", "N", "N")],
    "p": [_Rule("^p(?=[ns])", "", ""), _Rule("ph", "F", "F"), _Rule("p[pb]?", "P", "P")],
    "q": [_Rule("qq?", "K", "K")],
    "r": [_Rule("(?<=ie)(?<!m[ea]ie)r$", "", "R", _not_slavo_germanic), _Rule("rr?", "R", "R")],
    "s": [
        _Rule("(?<=[iy])s(?=l)", "", ""),
        _Rule("^s(?=ugar)", "X", "S"),
        _Rule("sh(?=eim|oek|olm|olz)", "S", "S"),
        _Rule("sh", "X", "X"),
        _Rule("si[oa]", "S", "X", _not_slavo_germanic),
        _Rule("^s(?=[mnlw])|sz", "S", "X"),
        _Rule("sch(?=e[rn])", "X", "SK"),
        _Rule("sch(?=oo|uy|e[dm])", "SK", "SK"),
        _Rule("^sch(?![Vw])", "X", "S"),
        _Rule("sch", "X", "X"),
        _Rule("sc[iey]", "S", "S"),
        _Rule("sc.?", "SK", "SK"),
        _Rule("(?<=[ao]i)s$", "", "S"),
        _Rule("ss?", "S", "S"),
    ],
    "t": [
        _Rule("tio(?=n)|tia|tch", "X", "X"),
        _Rule("th|tt(?=h)", "T", "T", _germanic),
        _Rule("th(?=[oa]m)", "T", "T"),
        _Rule("th|tt(?=h)", "0", "T"),
        _Rule("t[td]?", "T", "T"),
    ],
    "v": [_Rule("vv?", "F", "F")],
    "w": [
        _Rule("^w(?=r)", "", ""),
        _Rule("wr", "R", "R"),
        _Rule("^wi[ct]z", "ATS", "FFX"),
        _Rule("^w(?=[V])", "A", "F"),
        _Rule("^w(?=h)", "A", "A"),
        _Rule("(?<=[V])w$|(?<=[eo])w(?=sk[iy])", "", "F"),
        _Rule("w", "", "F", _germanic),
        _Rule("wi[ct]z", "TS", "FX"),
    ],
    "x": [_Rule("^x", "S", "S"), _Rule("(?<=[ao]u)x$", "", ""), _Rule("x[cx]?", "KS", "KS")],
    "z": [
        _Rule("zh", "J", "J"),
        _Rule("zz(?=[oia])", "S", "TS"),
        _Rule("(?<=[^t])zz?", "S", "TS", _slavo_germanic),
        _Rule("zz?", "S", "S"),
    ],
}
_MATCHERS = {
    letter: [(re.compile(rule.pattern.replace("V", "aeiouy")).match, rule) for rule in rules]
    for letter, rules in _RULES.items()
}


@lru_cache(maxsize=16_384)
def double_metaphone(word: str) -> tuple[str, str]:
    """The primary and the alternate code of a lower-case ASCII word; the same twice if it has one sound."""
    primary = alternate = ""
    at = 0
    while at < len(word):
        for match, rule in _MATCHERS.get(word[at], ()):
            if (found := match(word, at)) and (rule.applies is None or rule.applies(word)):
                primary += rule.primary
                alternate += rule.alternate
                at = found.end()
                break
        else:
            at += 1
    return primary, alternate
