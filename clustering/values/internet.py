"""Email addresses and websites."""

import re

from rapidfuzz.distance import OSA

from onefold.clustering.values.levels import CLOSE, DIFFERENT, MOSTLY, PARTLY, SLIP
from onefold.clustering.values.text import words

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


def email_level(a: str, b: str) -> int:
    edits = OSA.distance(a, b)
    if edits == 1:
        return SLIP
    if a.partition("@")[0] == b.partition("@")[0]:
        return CLOSE
    return MOSTLY if edits == 2 else PARTLY if 4 * edits <= min(len(a), len(b)) else DIFFERENT


def read_website(folded: str) -> str:
    """The host and the path, since many organisations have a page on one host."""
    found = _SITE.match(folded.replace(" ", ""))
    return found[1] + found[2].rstrip("/") if found and "." in found[1] else ""


def website_level(a: str, b: str) -> int:
    (host, _, path), (other_host, _, other_path) = a.partition("/"), b.partition("/")
    if host != other_host:
        return DIFFERENT
    return MOSTLY if path and other_path else SLIP
