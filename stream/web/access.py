"""Who may read records over HTTP."""

import hmac
import ipaddress
import re
from dataclasses import dataclass, field
from typing import Self

from aiohttp import BasicAuth, web

from onefold.clustering.errors import InputError

IN_USE = "the HTTP address is in use; give another with --http"

_HOST = re.compile(r"(?:([\w.-]+)|\[([0-9a-fA-F:.]+)\])(?::(\d{1,5})?)?", re.ASCII)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    token: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, text: str, token: str | None) -> Self:
        host, _, port = text.rpartition(":")
        if not host or not port.isdecimal() or not 0 < int(port) < 65536:
            raise InputError(f"--http must be HOST:PORT, such as 127.0.0.1:6066, not {text!r}")
        return cls(host.strip("[]"), int(port), token)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def refusal(self, request: web.Request) -> str | None:
        """Why the request may not see records, if it may not."""
        if self.token:
            valid = hmac.compare_digest(_offered(request).encode(errors="replace"), self.token.encode())
            return None if valid else "send the token as 'Authorization: Bearer TOKEN', or as a password"
        # The Host header is checked too, or a web page could reach loopback through a name of its own.
        if is_loopback(self.host) and is_loopback(host_of(request)):
            return None
        return "off loopback, this needs a token: start the worker with ONEFOLD_TOKEN"


def host_of(request: web.Request) -> str | None:
    """Its Host header without the port; None if that is malformed."""
    found = _HOST.fullmatch(request.host)
    return (found[1] or found[2]).lower() if found and int(found[3] or 0) < 65536 else None


def _offered(request: web.Request) -> str:
    """A browser can only offer the token as the password of a sign-in."""
    header = request.headers.get("Authorization", "")
    try:
        return (
            header.removeprefix("Bearer ")
            if header.startswith("Bearer ")
            else BasicAuth.decode(header).password
        )
    except ValueError:
        return ""


def is_from_elsewhere(request: web.Request) -> bool:
    """Whether a page of another origin had the browser send it. Other programs send neither header."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    return request.headers.get("Origin", f"://{request.host}").partition("://")[2] != request.host
