"""Writes a configuration as TOML for a person to edit, with its model beside it as JSON."""

from collections.abc import Mapping
from typing import Any

import msgspec
import tomli_w

from onefold.clustering.config.schema import Config


def model_json(config: Config) -> str:
    return msgspec.json.format(msgspec.json.encode(config.model), indent=0).decode() + "\n"


def config_toml(config: Config, model_file: str, reasons: Mapping[str, str]) -> str:
    data = msgspec.to_builtins(msgspec.structs.replace(config, model=None))
    lines = [
        "# From `onefold init`. After changing a kind or a role, learn again with `init --config`.",
        _line("model", model_file),
    ]
    lines += [_comment(f"{name}: {why}") for name, why in reasons.items() if name not in config.fields]
    for name, field in config.fields.items():
        lines += ["", f"[fields.{_key(name)}]  {_comment(reasons.get(name, 'as configured'))}"]
        lines += [_line(*item) for item in ({"kind": field.kind} | data["fields"][name]).items()]
    match = data.get("match", {})
    vetoes, rules = match.pop("veto", []), match.pop("rule", [])
    threshold = _line("threshold", match.pop("threshold"))
    lines += ["", "[match]", f"{threshold}  # a probability; raise it for fewer wrong merges"]
    lines += [_line(*item) for item in match.items()]
    for veto in vetoes:
        lines += ["", "[[match.veto]]  # no match where all these fields differ"]
        lines += [_line(*item) for item in veto.items()]
    for rule in rules:
        lines += ["", "[[match.rule]]", *(_line(*item) for item in rule.items())]
    blocking = data["blocking"]
    lines += [
        "",
        "[blocking]",
        "keys = [  # records are compared if they agree on all the terms of any one rule",
    ]
    lines += [*(f"  {_value(rule)}," for rule in blocking.pop("keys")), "]"]
    lines += [_line(*item) for item in blocking.items()]
    rest = {key: value for key, value in data.items() if key not in ("fields", "match", "blocking") and value}
    return "\n".join([*lines, "", tomli_w.dumps(rest)]).rstrip() + "\n"


def _comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text)


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(_line(*item) for item in value.items())} }}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")


def _line(key: str, value: object) -> str:
    return f"{_key(key)} = {_value(value)}"
