"""Errors that a user can act on. Their messages name the cause and never quote a field's value."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class OnefoldError(Exception):
    """The base of every error that Onefold raises on purpose."""


class ConfigError(OnefoldError):
    """A mistake in the configuration, named by its key."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")


class InputError(OnefoldError):
    """A change, a query or a file that cannot be accepted."""


class JudgementError(InputError):
    """A judgement that contradicts earlier ones, or is past a limit."""

    def __init__(self, message: str, conflicts: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.conflicts = list(conflicts)  # the ids of the decisions that stand in its way


class StoreError(OnefoldError):
    """A store that cannot be used as it is."""


class StoreDamagedError(StoreError):
    """A store whose files cannot be trusted."""


class StoreBusyError(StoreError):
    """Another process holds the store."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """The likely fix for a word that is not among the choices."""
    choices = list(choices)
    if close := get_close_matches(str(word).lower(), choices, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(choices)}"
