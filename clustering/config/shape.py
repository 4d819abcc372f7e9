"""Turns parsed TOML into the schema's types, naming the key and the likely fix of any mistake."""

import typing
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, inspect

from onefold.clustering.errors import ConfigError, suggest

T = TypeVar("T")


def convert(data: object, into: type[T]) -> T:
    _check(data, into, "")
    return msgspec.convert(data, into)


def _check(value: object, annotation: Any, key: str) -> None:
    if optional := typing.get_origin(annotation) in (typing.Union, type(int | None)):
        annotation = typing.get_args(annotation)[0]  # the schema's only unions are `X | None`
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if value is None and optional:
        return
    if origin is None and issubclass(annotation, Struct):
        _check_section(_table(value, key), annotation, key)
    elif origin is dict:
        for name, item in _table(value, key).items():
            _check(item, arguments[1], f"{key}.{name}")
    elif origin is list:
        if not isinstance(value, list):
            fix = f"[[{key}]]" if isinstance(value, dict) else f"[{value!r}]"
            raise ConfigError(key, f"must be a list; write {fix}")
        for index, item in enumerate(value):
            _check(item, arguments[0], f"{key}[{index}]")
    elif origin is typing.Literal:
        if value not in arguments:
            raise ConfigError(key, f"{value!r} is not known; {suggest(value, arguments)}")
    else:
        try:
            msgspec.convert(value, annotation)
        except msgspec.ValidationError:
            raise ConfigError(key, f"{value!r} is not {_describe(annotation)}") from None


def _table(value: object, key: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ConfigError(key, f"must be a table; put its settings under [{key}]")
    return value


def _check_section(table: dict[str, object], section: type[Struct], key: str) -> None:
    known = {field.name: field for field in msgspec.structs.fields(section)}
    prefix = f"{key}." if key else ""
    for name, value in table.items():
        if name.endswith("password") and f"{name}_file" in known:
            raise ConfigError(
                prefix + name, f"secrets stay out of it; use {name}_file or ONEFOLD_KAFKA_{name.upper()}"
            )
        if name not in known:
            raise ConfigError(prefix + name, f"is not a setting; {suggest(name, known)}")
        _check(value, known[name].type, prefix + name)
    for name, field in known.items():
        if field.required and name not in table:
            raise ConfigError(prefix + name, "is missing")


def _describe(annotation: Any) -> str:
    match inspect.type_info(annotation):
        case inspect.IntType() | inspect.FloatType() as number:
            bounds = (
                ("above", number.gt),
                ("at least", number.ge),
                ("below", number.lt),
                ("at most", number.le),
            )
            limits = " and ".join(f"{word} {bound}" for word, bound in bounds if bound is not None)
            noun = "a whole number" if isinstance(number, inspect.IntType) else "a number"
            return f"{noun} {limits}".strip()
        case inspect.DateTimeType():
            return "a time with its zone, such as 2030-01-31T09:00:00Z"
        case inspect.BoolType():
            return "true or false"
        case inspect.ListType() as items:
            return f"a list of {items.min_length} numbers above 0 and at most 1"
        case inspect.StrType(pattern=str(pattern)):
            return f"a text of the form {pattern}"
        case _:
            return "a text in quotes"
