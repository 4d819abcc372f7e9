"""What a rebuild has changed, for those who knew the entities before it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple, Self

from msgspec.structs import replace

from onefold.clustering.config.schema import Config
from onefold.clustering.engine import Engine
from onefold.clustering.entities.naming import kind_of
from onefold.clustering.steps import Cause, Move, Outcome
from onefold.clustering.storage.store import Store, paced
from onefold.clustering.storage.tables import Tables

_EXAMPLES, _RECORDS_SHOWN = 3, 5


class Rebuilt(NamedTuple):
    records: int
    entities: int
    moved: int  # records whose entity id changed
    merges: int  # entities that were merged into another
    splits: int  # entities that were split off another
    moves: int  # records that went between two entities that both remain
    examples: list[Move]  # a few of each kind, each with a few of its records

    @classmethod
    def of(cls, old: Engine, new: Engine) -> Self:
        moves, records, examples = Counter[str](), Counter[str](), []
        for move in _moves(old, new, None):
            moves[move.kind] += 1
            records[move.kind] += len(move.records)
            if moves[move.kind] <= _EXAMPLES:
                examples.append(replace(move, records=move.records[:_RECORDS_SHOWN]))
        counts = (records.total(), moves["merge"], moves["split"], records["move"])
        return cls(
            new.ledger.count, new.directory.count, *counts, sorted(examples, key=lambda move: move.kind)
        )


def as_moves(
    memberships: Iterable[tuple[str, str | None, str | None]],
    was_live: Callable[[str], bool],
    leads_to: Callable[[str], str | None],
    change: int,
    time: datetime | None,
) -> Iterator[Move]:
    """From records, each with its entity before and after, in bounded memory."""
    with Store() as scratch:
        went = scratch.table(Tables.SCRATCH, str, bool)
        for record, before, after in paced(memberships, [scratch]):
            if before != after:
                went.put(f"{before or ''}\t{after or ''}\t{record}", True)  # no name or id holds a tab
        for ends, rows in groupby((key.split("\t") for key, _ in went.scan()), lambda row: row[:2]):
            before, after = (id or None for id in ends)
            has_ended = before is not None and leads_to(before) == after
            kind = kind_of(before, after, ends=has_ended, begins=after is not None and not was_live(after))
            yield Move(kind, before, after, [row[2] for row in rows], change, Cause("rebuild", []), time)


def _moves(old: Engine, new: Engine, time: datetime | None) -> Iterator[Move]:
    pairs = zip(old.memberships(), new.memberships(), strict=True)
    memberships = ((record, before, after) for (record, before), (_, after) in pairs)
    for move in as_moves(
        memberships, lambda id: bool(old.clusters.find(id)), new.directory.follow, old.ledger.number, time
    ):
        yield move
        old.store.trim()
        new.store.trim()


def differences(old: Engine, new: Engine, time: datetime | None = None) -> Iterator[Outcome]:
    """What a reader who knows the old entities must be told, in bounded memory."""
    with Store() as scratch:
        touched = scratch.table(Tables.SCRATCH, str, bool)
        for move in paced(_moves(old, new, time), [scratch]):
            yield Outcome(memberships=[(record, move.after) for record in move.records], moves=[move])
            touched.put(move.before or "", True)
            touched.put(move.after or "", True)
        if _golden_settings(old.config) != _golden_settings(new.config):
            for id, _ in paced(new.clusters.scan(), [scratch]):
                if not touched.find(id) and old.golden(id) != new.golden(id):
                    touched.put(id, True)
        for id, _ in touched.scan():
            survivor = new.directory.follow(id)
            yield Outcome(changed=[id]) if survivor == id else Outcome(merged=[(id, survivor)])
            new.store.trim()
        directory = new.directory
        for id, survivor in old.directory.redirects.scan():
            if (now := directory.redirects.find(id)) != survivor and not directory.clusters.find(id):
                yield Outcome(redirected=[(id, now)])
            new.store.trim()


def _golden_settings(config: Config) -> object:
    return config.golden, config.fields, config.sources, config.model
