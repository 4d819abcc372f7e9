"""Reads a configuration, applies `KEY=VALUE` overrides, and checks what refers to what."""

import tomllib
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import msgspec

from clustering.blocking.keys import KeyMaker
from clustering.config.schema import Config
from clustering.config.shape import convert
from clustering.errors import ConfigError, suggest
from clustering.matching.comparators import comparator


def load_config(source: str | Path | Mapping[str, Any] | Config, overrides: Iterable[str] = ()) -> Config:
    """A checked configuration, from a TOML file or from the same tables as a dict."""
    if isinstance(source, Config):
        data = msgspec.to_builtins(source)
    elif isinstance(source, Mapping):
        data = deepcopy(dict(source))
    else:
        data = _read(Path(source))
    for override in overrides:
        _override(data, override)
    config = convert(data, Config)
    _check(config)
    return config


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(str(path), f"cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise ConfigError(str(path), "is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(str(path), f"is not valid TOML: {error}") from None


def _override(data: dict[str, Any], override: str) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise ConfigError(key, "has no value; write KEY=VALUE, as in repair.method=star")
    *sections, name = key.split(".")
    for section in sections:
        data = data.setdefault(section, {})
        if not isinstance(data, dict):
            raise ConfigError(key, f"{section} is not a table")
    try:
        data[name] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        data[name] = text  # a bare word


def _check(config: Config) -> None:
    if not any(field.weight for field in config.fields.values()):
        raise ConfigError("fields", 'nothing to match on; add a table such as [fields.name] kind = "person"')
    for name, field in config.fields.items():
        comparator(name, field)
    for index, veto in enumerate(config.match.veto):
        if veto.field not in config.fields:
            problem = f"{veto.field!r} is not a field; {suggest(veto.field, config.fields)}"
            raise ConfigError(f"match.veto[{index}].field", problem)
    if config.match.floor is not None and config.match.floor > config.match.threshold:
        raise ConfigError("match.floor", f"must be at most match.threshold, {config.match.threshold}")
    KeyMaker(config)
