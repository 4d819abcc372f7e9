"""TLS and SASL, from the one `[kafka]` section, in the terms of each Kafka client."""

import logging
import ssl
import time
from typing import Any

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient

from onefold.clustering.config.schema import Kafka
from onefold.clustering.errors import ConfigError
from onefold.stream.kafka.tokens import FILE_SECONDS, Token, Tokens, from_aws, from_provider
from onefold.stream.secrets import secret

_BY_TOKEN = ("OAUTHBEARER", "AWS_MSK_IAM")

_tokens: dict[str, Tokens] = {}
_silent = logging.Logger("silent", logging.CRITICAL + 1)


def protocol(kafka: Kafka) -> str:
    """Credentials imply TLS, unless it is turned off in so many words."""
    logs_in = kafka.username or kafka.mechanism in _BY_TOKEN
    tls = bool(logs_in or kafka.ca_file or kafka.cert_file) if kafka.tls is None else kafka.tls
    return ("SASL_" if logs_in else "") + ("SSL" if tls else "PLAINTEXT")


def tokens(kafka: Kafka) -> Tokens | None:
    """None unless it logs in with them."""
    if kafka.mechanism not in _BY_TOKEN:
        return None
    return _tokens.setdefault(repr(kafka), Tokens(lambda: _new_token(kafka), kafka.extensions))


def _new_token(kafka: Kafka) -> Token:
    if kafka.mechanism == "AWS_MSK_IAM":
        return from_aws(kafka.region)
    if kafka.token_url:
        return from_provider(kafka, password(kafka))
    if (found := secret("token", kafka.token_file)) is None:
        raise ConfigError("kafka.mechanism", "OAUTHBEARER needs kafka.token_url, or kafka.token_file")
    return Token(found, time.time() + FILE_SECONDS)


def password(kafka: Kafka) -> str:
    if (found := secret("password", kafka.password_file)) is None:
        raise ConfigError(
            "kafka.username", "needs a password, in ONEFOLD_KAFKA_PASSWORD or kafka.password_file"
        )
    return found


def ssl_context(kafka: Kafka) -> ssl.SSLContext | None:
    if not protocol(kafka).endswith("SSL"):
        return None
    key = "kafka.ca_file"
    try:
        context = ssl.create_default_context(cafile=kafka.ca_file)
        if kafka.cert_file:
            key = "kafka.cert_file"
            context.load_cert_chain(
                kafka.cert_file, kafka.key_file, secret("key_password", kafka.key_password_file) or ""
            )
    except OSError as error:
        raise ConfigError(key, f"the certificate or its key cannot be loaded: {error}") from None
    return context


def python_settings(kafka: Kafka) -> dict[str, Any]:
    settings: dict[str, Any] = {"security_protocol": protocol(kafka), "ssl_context": ssl_context(kafka)}
    if source := tokens(kafka):
        settings |= {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": source}
    elif kafka.username:
        settings |= {
            "sasl_mechanism": kafka.mechanism,
            "sasl_plain_username": kafka.username,
            "sasl_plain_password": password(kafka),
        }
    return settings


def native_settings(kafka: Kafka) -> dict[str, Any]:
    settings: dict[str, Any] = {"security.protocol": protocol(kafka)}
    if protocol(kafka).endswith("SSL"):
        settings |= {
            "ssl.ca.location": kafka.ca_file or "probe",
            "ssl.certificate.location": kafka.cert_file,
            "ssl.key.location": kafka.key_file or kafka.cert_file,
            "ssl.key.password": secret("key_password", kafka.key_password_file),
        }
    if source := tokens(kafka):
        settings |= {"sasl.mechanism": "OAUTHBEARER", "oauth_cb": source.for_librdkafka}
    elif kafka.username:
        settings |= {
            "sasl.mechanism": kafka.mechanism,
            "sasl.username": kafka.username,
            "sasl.password": password(kafka),
        }
    return {key: value for key, value in settings.items() if value is not None}


def check_access(brokers: str, kafka: Kafka) -> None:
    """Name a wrong password or certificate at once, where the clients would retry until they time out."""
    if protocol(kafka) == "PLAINTEXT":
        return
    ssl_context(kafka)
    if source := tokens(kafka):
        source.current()
    errors: list[KafkaError] = []
    settings = {"bootstrap.servers": brokers, "error_cb": errors.append, **native_settings(kafka)}
    admin = AdminClient(settings, logger=_silent)
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        try:
            admin.list_topics(timeout=0.5)
            return
        except KafkaException:
            admin.poll(0)
        for error in errors:
            said = error.str()
            if error.code() == KafkaError._AUTHENTICATION and "SASL" in said:
                key, what = ("mechanism", "token") if source else ("username", "user name or password")
                raise ConfigError(f"kafka.{key}", f"the broker refused the {what}: {said}")
            if "certificate verify failed" in said:
                raise ConfigError("kafka.ca_file", f"the broker's certificate is not trusted: {said}")
            if "alert" in said:
                raise ConfigError("kafka.cert_file", f"the broker refused this client's certificate: {said}")
