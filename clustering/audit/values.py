"""What the values say against the entities: conflicts within one, and values that several have."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate, combinations, groupby, islice, pairwise
from typing import NamedTuple

from onefold.clustering.audit.report import EXAMPLES, Conflict, SharedValue
from onefold.clustering.config.schema import Config
from onefold.clustering.matching.evidence import Comparer, paired
from onefold.clustering.queries.examine import Examined
from onefold.clustering.records.columns import name_fields
from onefold.clustering.storage.store import Store, paced
from onefold.clustering.storage.tables import Tables
from onefold.clustering.values.levels import DIFFERENT, EQUAL
from onefold.clustering.values.packing import ITEM_BREAK, Values

_NAMES = ("person", "given-name")
_POINTING = ("identifier", "email", "phone", "address", "website")
_MEMBERS, _BATCH = 12, 500  # records of one entity that are compared; entities at a time


class ValueFindings(NamedTuple):
    conflicting: int
    conflicts: list[Conflict]
    split: int
    splits: list[SharedValue]
    shared: list[SharedValue]
    labels: dict[str, str]  # by id


def look_at_values(config: Config, records: Iterable[Examined], to_label: Collection[str]) -> ValueFindings:
    names, fields = list(config.fields), list(config.fields.values())
    pointing = [at for at, field in enumerate(fields) if field.kind in _POINTING]
    labels: dict[str, str] = {}
    with Store() as one, Store() as other:
        by_entity, by_value = one.table(Tables.SCRATCH, str, Values), other.table(Tables.SCRATCH, str, bool)
        for each in paced(records, [one, other]):
            if len(each.values) != len(fields):  # the model has just changed
                continue
            by_entity.put(f"{each.entity}\t{each.record}", each.values)
            for at in pointing:
                for item in filter(None, each.values[at].split(ITEM_BREAK)):
                    by_value.put(f"{at}\t{item}\t{each.entity}", True)
            if each.entity in to_label and not labels.get(each.entity):
                labels[each.entity] = _shown(each.name)
        conflicting, conflicts = 0, list[Conflict]()
        for conflict in _conflicts(config, by_entity.scan()):
            conflicting += 1
            conflicts += [conflict][: EXAMPLES - len(conflicts)]
        split, splits, shared = 0, list[SharedValue](), list[tuple[int, int, str, list[str]]]()
        for key, rows in groupby((key.rpartition("\t") for key, _ in by_value.scan()), lambda row: row[0]):
            some = [row[2] for row in islice(rows, 3)]
            if (count := len(some) + sum(1 for _ in rows)) > 1:
                at, value = int(key.partition("\t")[0]), _shown(key.partition("\t")[2])
                (heapq.heappush if len(shared) < EXAMPLES else heapq.heappushpop)(
                    shared, (count, at, value, some)
                )
                if fields[at].kind in ("identifier", "email") and fields[at].role != "shared":
                    split += 1
                    splits += [SharedValue(names[at], value, count, some)][: EXAMPLES - len(splits)]
    most = [
        SharedValue(names[at], value, count, some) for count, at, value, some in sorted(shared, reverse=True)
    ]
    return ValueFindings(conflicting, conflicts, split, splits, most, labels)


def _shown(value: str) -> str:
    return "".join(filter(str.isprintable, value.replace(ITEM_BREAK, "; ")))[:80]


def _conflicts(config: Config, rows: Iterable[tuple[str, Values]]) -> Iterator[Conflict]:
    """One for each entity that has two identifiers that differ, or two names that are nothing alike."""
    comparer, watched = Comparer(config, name_fields(config)), []
    for at, (name, field) in enumerate(config.fields.items()):
        if field.kind in (*_NAMES, "identifier"):
            comparer.cell(name, "", "", False)
            watched.append((at, name, DIFFERENT if field.kind in _NAMES else EQUAL - 1))
    grouped = groupby(rows if watched else (), lambda row: row[0].partition("\t")[0])
    distinct = (
        (id, list(dict.fromkeys(values for _, values in islice(own, _MEMBERS)))) for id, own in grouped
    )
    several = (entity for entity in distinct if len(entity[1]) > 1)
    while batch := list(islice(several, _BATCH)):
        members = [(id, values) for id, own in batch for values in own]
        places = (range(*ends) for ends in pairwise(accumulate((len(own) for _, own in batch), initial=0)))
        left, right = map(list, zip(*(pair for own in places for pair in combinations(own, 2)), strict=True))
        units, pairs = paired(comparer.layout.pack([values for _, values in members]), left, right)
        found: dict[str, Conflict] = {}
        for a, b, levels in zip(left, right, comparer(units, units, pairs).tolist(), strict=True):
            for (at, name, highest), level in zip(watched, levels, strict=True):
                if 0 <= level <= highest and (id := members[a][0]) not in found:
                    found[id] = Conflict(id, name, (_shown(members[a][1][at]), _shown(members[b][1][at])))
        yield from found.values()
