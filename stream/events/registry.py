"""Avro in Confluent's framing, with its schemas from a Schema Registry."""

import base64
import io
import json
import re
import ssl
import urllib.error
import urllib.parse
import urllib.request
from http.client import HTTPException
from typing import Any

from onefold.clustering.config.schema import Kafka
from onefold.clustering.errors import ConfigError, InputError, OnefoldError
from onefold.stream.secrets import secret


class RegistryError(OnefoldError):
    """The registry cannot be asked now. The message is not at fault, so it is tried again."""


class Registry:
    def __init__(self, kafka: Kafka) -> None:
        try:
            import fastavro
        except ImportError:
            raise ConfigError("kafka.registry_url", "Avro needs the extra: pip install '.[avro]'") from None
        self._avro = fastavro
        self._url = (kafka.registry_url or "").rstrip("/")
        if not self._url.startswith(("http://", "https://")) or "@" in self._url:
            raise ConfigError("kafka.registry_url", "must be an http(s) URL, with no password in it")
        self._tls = ssl.create_default_context()
        if kafka.ca_file:
            self._tls.load_verify_locations(kafka.ca_file)
        self._login = None
        if kafka.registry_username:
            login = (
                f"{kafka.registry_username}:{secret('registry_password', kafka.registry_password_file) or ''}"
            )
            self._login = f"Basic {base64.b64encode(login.encode()).decode()}"
        self._schemas: dict[int, tuple[Any, dict[str, Any]]] = {}

    def read(self, raw: bytes) -> tuple[Any, Any, dict[str, Any]]:
        """The datum, its schema, and the types that the schema may name."""
        if len(raw) < 5:
            raise InputError("the message is too short to be Avro")
        id = int.from_bytes(raw[1:5])
        if id not in self._schemas:
            named: dict[str, Any] = {}
            self._schemas[id] = self._parse(self._fetch(f"schemas/ids/{id}", id), id, named, set()), named
        schema, named = self._schemas[id]
        try:
            return self._avro.schemaless_reader(io.BytesIO(raw[5:]), schema, None), schema, named
        except Exception as error:  # fastavro raises whatever the bytes lead it to
            raise InputError(
                f"the message does not fit the Avro schema {id}: {type(error).__name__}"
            ) from None

    def _parse(self, entry: dict[str, Any], id: int, named: dict[str, Any], seen: set[str]) -> Any:
        """The schemas that it refers to come first, and leave their types in `named`."""
        if entry.get("schemaType", "AVRO") != "AVRO":
            raise InputError(f"the schema {id} is {entry['schemaType']}, and only Avro is supported")
        for reference in entry.get("references") or ():
            subject = urllib.parse.quote(reference["subject"], safe="")
            path = f"subjects/{subject}/versions/{int(reference['version'])}"
            if path not in seen:
                seen.add(path)
                self._parse(self._fetch(f"{path}?deleted=true", id), id, named, seen)
        try:
            return self._avro.parse_schema(json.loads(entry["schema"]), named)
        except Exception as error:  # fastavro raises whatever the schema leads it to
            raise InputError(f"the schema {id} is not valid Avro: {type(error).__name__}") from None

    def _fetch(self, path: str, id: int) -> dict[str, Any]:
        request = urllib.request.Request(f"{self._url}/{path}")
        if self._login:
            request.add_unredirected_header("Authorization", self._login)
        try:
            with urllib.request.urlopen(request, timeout=5, context=self._tls) as response:
                entry = dict(json.load(response))
            return entry | {"schema": entry["schema"]}
        except urllib.error.HTTPError as error:
            # Any other 404 may come from a proxy, or from a wrong URL.
            if error.code == 404 and re.search(rb"4040[123]", error.read(1_000)):
                raise InputError(f"the registry has no schema {id}") from None
            raise RegistryError(f"the schema registry answers {error.code}") from None
        except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
            raise RegistryError(f"the schema registry cannot be used: {error}") from None
