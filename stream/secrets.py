"""Passwords and tokens come from a file or the environment, and never from the configuration."""

import os
from pathlib import Path

from onefold.clustering.errors import ConfigError


def secret(name: str, file: str | None) -> str | None:
    """From the file if there is one, and else from ONEFOLD_KAFKA_<NAME>."""
    if file is None:
        return os.environ.get(f"ONEFOLD_KAFKA_{name.upper()}") or None
    try:
        return Path(file).read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise ConfigError(f"kafka.{name}_file", f"{file} cannot be read ({error.strerror})") from None
