"""Reads a configuration, applies `KEY=VALUE` overrides, and checks what refers to what."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import phonenumbers

from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.config.schema import Config
from onefold.clustering.config.shape import convert
from onefold.clustering.errors import ConfigError, suggest
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.settings.upgrade import upgraded
from onefold.clustering.values.kinds import KINDS

Settings: TypeAlias = str | Path | Mapping[str, Any] | Config


def load_config(source: Settings, overrides: Iterable[str] = ()) -> Config:
    """A checked configuration, from a TOML file or from the same tables as a dict."""
    config = read_config(source, overrides)
    _check(config)
    return config


def read_config(source: Settings, overrides: Iterable[str] = ()) -> Config:
    """A configuration of the right shape that may be partial, as learning takes it."""
    folder = Path()
    if isinstance(source, Config):
        data = msgspec.to_builtins(source)
    elif isinstance(source, Mapping):
        data = deepcopy(dict(source))
    else:
        data, folder = _read(Path(source)), Path(source).parent
    for override in overrides:
        _override(data, override)
    if isinstance(data.get("model"), str):
        data["model"] = _read_model(folder / data["model"])
    return convert(upgraded(data), Config)


def _read_model(path: Path) -> object:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError("model", f"{path} cannot be read ({error.strerror})") from None
    except (ValueError, msgspec.DecodeError):
        raise ConfigError("model", f"{path} is not JSON; learn it again with `onefold init`") from None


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
    if not any(field.is_evidence for field in config.fields.values()):
        raise ConfigError("fields", 'nothing to match on; add a table such as [fields.name] kind = "person"')
    references = {f"fields.{name}.without": field.without for name, field in config.fields.items()}
    references |= {f"sources.{name}.columns": list(source.columns) for name, source in config.sources.items()}
    for index, veto in enumerate(config.match.veto):
        if not veto.fields:
            raise ConfigError(f"match.veto[{index}].fields", "is empty")
        references |= {f"match.veto[{index}].fields": veto.fields, f"match.veto[{index}].unless": veto.unless}
    for index, rule in enumerate(config.match.rule):
        if not rule.equal and not rule.different:
            raise ConfigError(
                f"match.rule[{index}]", 'is empty; give it equal = ["FIELD"] or different = ["FIELD"]'
            )
        references |= {
            f"match.rule[{index}].equal": rule.equal,
            f"match.rule[{index}].different": rule.different,
        }
    for name, field in config.fields.items():
        if field.country is not None and field.country not in phonenumbers.SUPPORTED_REGIONS:
            raise ConfigError(f"fields.{name}.country", "must be a country's ISO code, such as GB or US")
        if field.within and not KINDS[field.kind].within:
            parts = ", ".join(kind for kind, traits in KINDS.items() if traits.within)
            raise ConfigError(
                f"fields.{name}.within", f"needs a kind that is a part of a name or an address: {parts}"
            )
    for key, names in references.items():
        for name in names:
            if name not in config.fields:
                raise ConfigError(
                    key,
                    f"{name!r} is not a field; {suggest(name, config.fields)}. "
                    f"To read a column only for this, add [fields.{name}] with weight = 0",
                )
            if key.startswith("match.") and config.fields[name].role == "bookkeeping":
                raise ConfigError(
                    key, f"{name!r} is bookkeeping, which is never read; give it weight = 0 instead"
                )
    golden = config.golden
    if "preferred-source" in (golden.default, *golden.rules.values()) and not golden.prefer:
        raise ConfigError(
            "golden.prefer", 'is needed by the rule "preferred-source"; list sources, the best first'
        )
    topics = [source.topic for source in config.sources.values()]
    for name, source in config.sources.items():
        if source.topic and not re.fullmatch(r"[\w.-]{1,100}", name, re.ASCII):
            raise ConfigError(
                f"sources.{name}", "with a topic, its name must be letters, digits, dots, dashes, underscores"
            )
        if source.topic and topics.count(source.topic) > 1:
            raise ConfigError(f"sources.{name}.topic", "is also another source's")
    KeyMaker(config, make_scorer(config).layout)
