"""Tells the settings that learning chose from those that the user set, so that only the first are renewed."""

from hashlib import blake2b
from typing import TypeAlias

from msgspec import json
from msgspec.structs import replace

from onefold.clustering.config.schema import Config, Field
from onefold.clustering.learning.columns import named_in_rules
from onefold.clustering.records.columns import column_key

Guesses: TypeAlias = dict[str, tuple[str, str]]

_FIELD = "fields."


def _settings(config: Config) -> dict[str, object]:
    """Those that learning may choose."""
    settings: dict[str, object] = {_FIELD + name: field for name, field in config.fields.items()}
    for source, own in config.sources.items():
        settings |= {f"sources.{source}:{name}": columns for name, columns in own.columns.items()}
    blocking = {
        "blocking.keys": config.blocking.keys or None,
        "blocking.divide_by": config.blocking.divide_by,
    }
    return settings | {path: value for path, value in blocking.items() if value is not None}


def _digest(value: object) -> str:
    return blake2b(json.encode(value), digest_size=4).hexdigest()


def _noted(config: Config) -> Guesses:
    return config.model.origin.guesses if config.model and config.model.origin else {}


def _standing(config: Config) -> Guesses:
    """Those that the user has left as they were."""
    settings = _settings(config)
    return {path: guess for path, guess in _noted(config).items() if _digest(settings.get(path)) == guess[0]}


def guesses_in(learned: Config, base: Config) -> Guesses:
    given, standing = _settings(base), _standing(base)
    guesses = {
        path: guess for path, guess in _noted(base).items() if path not in given
    }  # which the user removed
    for path, value in _settings(learned).items():
        if path in standing or path not in given:
            guesses[path] = (_digest(value), standing.get(path, ("", ""))[1])
        elif given[path] != value:
            guesses[path] = (_digest(value), json.encode(given[path]).decode())
    return guesses


def is_as_learned(config: Config) -> bool:
    """Whether the user has had no say in its scores."""
    standing, match = _standing(config), config.match
    paths = {_FIELD + name for name in config.fields} | {
        path for path in _noted(config) if path.startswith(_FIELD)
    }
    is_ruled = match.rule or match.veto or match.text_weight is not None
    return not is_ruled and all(path in standing and not standing[path][1] for path in paths)


def without_guesses(config: Config) -> Config:
    """What the user has set, with no model. A field that the user removed stays out."""
    standing, blocking = _standing(config), config.blocking
    blocking = replace(
        blocking,
        keys=None if "blocking.keys" in standing else blocking.keys,
        divide_by=None if "blocking.divide_by" in standing else blocking.divide_by,
    )
    config = replace(config, blocking=blocking)
    kept, fields = _fields_to_keep(config, standing), {}
    for name, field in config.fields.items():
        if name in kept:
            fields[name] = replace(field, without=[other for other in field.without if other in kept])
        elif given := standing[_FIELD + name][1]:
            fields[name] = json.decode(given, type=Field)
    for path in _noted(config):
        if path.startswith(_FIELD) and (name := path.removeprefix(_FIELD)) not in config.fields:
            fields[name] = Field(role="bookkeeping")
    sources = {
        source: replace(
            own,
            columns={
                n: c for n, c in own.columns.items() if n in kept or f"sources.{source}:{n}" not in standing
            },
        )
        for source, own in config.sources.items()
    }
    return replace(config, model=None, fields=fields, sources=sources)


def _fields_to_keep(config: Config, standing: Guesses) -> set[str]:
    """The user's, those that the user's settings name, and those that share a column with any of these."""
    blocking = config.blocking
    named = set(named_in_rules(config))
    for source, own in config.sources.items():
        named.update(name for name in own.columns if f"sources.{source}:{name}" not in standing)
    terms = [*(term for rule in blocking.keys or () for term in rule), *(blocking.divide_by or ())]
    columns = {
        name: set(map(column_key, [*(field.columns or [name]), *field.within]))
        for name, field in config.fields.items()
    }
    own_columns = {
        column
        for name in config.fields
        if _FIELD + name not in standing or name in named or any(name in term for term in terms)
        for column in columns[name]
    }
    return {name for name in config.fields if columns[name] & own_columns}
