"""Bearer tokens for SASL/OAUTHBEARER: from an identity provider, from a file, or signed for Amazon MSK."""

import base64
import json
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import NamedTuple

from onefold.clustering.config.schema import Kafka
from onefold.clustering.errors import ConfigError

FILE_SECONDS = 60  # for which a token from a file is used, before the file is read again


class Token(NamedTuple):
    value: str
    expires: float


class Tokens:
    """One for all of a process's clients. It fetches a new token when half of the last one's time is up."""

    def __init__(self, fetch: Callable[[], Token], extensions: dict[str, str]) -> None:
        from kafka.net.sasl.oauth import AbstractTokenProvider  # slow to import

        AbstractTokenProvider.register(Tokens)
        self._fetch, self._extensions = fetch, extensions
        self._token, self._renew_at = Token("", 0), 0.0

    def current(self) -> Token:
        if (now := time.time()) >= self._renew_at:
            self._token = self._fetch()
            self._renew_at = (now + self._token.expires) / 2
        return self._token

    def token(self) -> str:
        return self.current().value

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def for_librdkafka(self, _: str) -> tuple[str, float, str, dict[str, str]]:
        """It is told an earlier end. It would else log in again with a nearly spent token, and be refused."""
        token = self.current()
        return token.value, (self._renew_at + token.expires) / 2, "", self._extensions


def from_provider(kafka: Kafka, password: str) -> Token:
    """OAuth's client credentials grant, with the user name and password as the client's id and secret."""
    url = urllib.parse.urlsplit(kafka.token_url or "")
    if url.scheme != "https" and (url.scheme, url.hostname) not in (
        ("http", "127.0.0.1"),
        ("http", "localhost"),
    ):
        raise ConfigError("kafka.token_url", "must be an https URL")
    form = {"grant_type": "client_credentials"} | ({"scope": kafka.scope} if kafka.scope else {})
    request = urllib.request.Request(url.geturl(), urllib.parse.urlencode(form).encode())
    login = ":".join(map(urllib.parse.quote_plus, (kafka.username or "", password)))
    request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    tls = ssl.create_default_context()
    if kafka.ca_file:
        tls.load_verify_locations(kafka.ca_file)
    try:
        with urllib.request.urlopen(request, timeout=5, context=tls) as response:
            granted = json.load(response)
        return Token(granted["access_token"], time.time() + float(granted.get("expires_in", FILE_SECONDS)))
    except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
        raise ConfigError("kafka.token_url", f"gave no token: {error}") from None


def from_aws(region: str | None) -> Token:
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    except ImportError:
        raise ConfigError("kafka.mechanism", "AWS_MSK_IAM needs the extra: pip install '.[msk]'") from None
    if not region:
        raise ConfigError("kafka.region", "is needed by AWS_MSK_IAM")
    try:
        value, expires_ms = MSKAuthTokenProvider.generate_auth_token(region)
    except Exception as error:  # botocore raises whatever its chain of credentials leads it to
        raise ConfigError("kafka.mechanism", f"no AWS credentials can be used: {error}") from None
    return Token(value, expires_ms / 1000)
