"""The decisions that correct whole entities. Each names the records that they have when it is made."""

from collections.abc import Callable
from typing import TypeAlias

from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import MAX_JUDGED, Judge, checked_judge, full_name
from onefold.clustering.results import Entity, NotFound

Finder: TypeAlias = Callable[[str], Entity | NotFound | None]


def joining(by_id: Finder, by_record: Finder, names: tuple[str, str], by: str | None) -> Judge:
    """Each of `names` is an entity's id, or one of its records."""
    one, other = (_found(by_id(name) or by_record(name), f"entity or record {name}") for name in names)
    if one.id == other.id:
        raise InputError(f"{' and '.join(names)} are one entity already")
    return checked_judge(one.members + other.members, "join", by=by)


def taking_out(by_record: Finder, record: str, by: str | None) -> Judge:
    """Of a very large entity it names only some, which is enough to part it from all."""
    name = full_name(record)
    others = [member for member in _found(by_record(name), f"record {name}").members if member != name]
    if not others:
        raise InputError(f"{name} is alone in its entity")
    return checked_judge([name, *others[: MAX_JUDGED - 1]], "take-out", by=by)


def _found(entity: Entity | NotFound | None, what: str) -> Entity:
    if not isinstance(entity, Entity):
        raise InputError(f"there is no {what}")
    return entity
