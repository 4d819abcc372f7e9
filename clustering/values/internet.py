"""Email addresses and websites."""

import re

from onefold.clustering.kernels.arrays import Text
from onefold.clustering.kernels.basics import equal, place_of
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import (
    Bits,
    edits,
)
from onefold.clustering.values.levels import CLOSE, DIFFERENT, MOSTLY, PARTLY, SLIP
from onefold.clustering.values.text import words

_AT, _SLASH = ord("@"), ord("/")
_NO_MAILBOX = frozenset({"none", "no", "na", "null", "unknown", "noemail", "nomail", "noreply", "no-reply"})
_SITE = re.compile(r"(?:[a-z]+://)?(?:www\d?\.)?([^/?#:]+)(?::\d+)?([^#]*)")


def read_email(folded: str) -> str:
    """Without the +tag that leads to the same mailbox, or the dots that Gmail ignores."""
    address = folded.removeprefix("mailto:").replace(" ", "").strip("<>")
    mailbox, at, domain = address.partition("@")
    mailbox = mailbox.partition("+")[0] or mailbox
    if domain in ("gmail.com", "googlemail.com"):
        mailbox, domain = mailbox.replace(".", ""), "gmail.com"
    return "" if mailbox in _NO_MAILBOX or not words(address) else mailbox + at + domain


@kernel
def email_level(bits: Bits, a: Text, b: Text) -> int:
    count = edits(bits, a, b)
    if count == 1:
        return SLIP
    if equal(a[: place_of(a, _AT, 0)], b[: place_of(b, _AT, 0)]):
        return CLOSE
    return MOSTLY if count == 2 else PARTLY if 4 * count <= min(len(a), len(b)) else DIFFERENT


def read_website(folded: str) -> str:
    """The host and the path, since many organisations have a page on one host."""
    found = _SITE.match(folded.replace(" ", ""))
    return found[1] + found[2].rstrip("/") if found and "." in found[1] else ""


@kernel
def website_level(a: Text, b: Text) -> int:
    host = a[: place_of(a, _SLASH, 0)]
    if not equal(host, b[: place_of(b, _SLASH, 0)]):
        return DIFFERENT
    return MOSTLY if min(len(a), len(b)) > len(host) + 1 else SLIP
