"""The `[kafka]` section, in Faust's terms."""

import asyncio

from aiokafka.abc import AbstractTokenProvider
from faust.auth import Credentials, OAuthCredentials, SASLCredentials, SSLCredentials

from onefold.clustering.config.schema import Kafka
from onefold.stream.kafka import security
from onefold.stream.kafka.tokens import Tokens


class _Provider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    async def token(self) -> str:
        return await asyncio.to_thread(self._tokens.token)

    def extensions(self) -> dict[str, str]:
        return self._tokens.extensions()


def credentials(kafka: Kafka) -> Credentials | None:
    context = security.ssl_context(kafka)
    if tokens := security.tokens(kafka):
        return OAuthCredentials(oauth_cb=_Provider(tokens), ssl_context=context)
    if kafka.username:
        password = security.password(kafka)
        return SASLCredentials(
            username=kafka.username, password=password, ssl_context=context, mechanism=kafka.mechanism
        )
    return SSLCredentials(context) if context else None
