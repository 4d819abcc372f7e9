"""The names of companies and other organisations."""

import re

from cleanco import prepare_default_terms

from onefold.clustering.values.text import latin, words
from onefold.clustering.values.wording import tokens

_SHORT = {"limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co"}
_LEGAL_FORMS = frozenset("".join(words(" ".join(parts))) for _, parts in prepare_default_terms())
_CHINESE_FORM = re.compile("(股份)?有限(责任)?公司")  # it also stands within the name of a branch
_LONGEST_FORM = 6  # in words: g m b h co kg


def read_organisation(folded: str) -> str:
    return " ".join(_SHORT.get(word, word) for word in words(latin(folded)) if word != "and")


def without_legal_form(name: str) -> str:
    parts = name.split()
    for length in range(min(_LONGEST_FORM, len(parts) - 1), 0, -1):
        if "".join(parts[-length:]) in _LEGAL_FORMS:
            return without_legal_form(" ".join(parts[:-length]))
    return name


def organisation_tokens(name: str) -> list[str]:
    return tokens(_CHINESE_FORM.sub("", without_legal_form(name)) or name)
