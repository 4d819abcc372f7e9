"""Estimates pairwise precision and recall from the probabilities that a model gives to a sample's pairs.

Two records of one entity are as likely the same as the weakest link of the best chain between them. Recall
sets those against the edges between entities, and the pairs that the model expects to miss.

Settings by hand cannot judge themselves, so where there are any, a second model is learned from the sample.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from math import comb
from typing import NamedTuple

from onefold.clustering.audit.census import MEMBERS, Census
from onefold.clustering.audit.report import Estimated, Related, ScoreBand
from onefold.clustering.audit.source import Source, examined
from onefold.clustering.config.schema import Config
from onefold.clustering.engine import Engine
from onefold.clustering.errors import InputError
from onefold.clustering.learning.guesses import is_as_learned
from onefold.clustering.learning.learn import learn
from onefold.clustering.matching.scorer import probability
from onefold.clustering.queries.examine import Examined
from onefold.clustering.records.changes import Upsert, split_name
from onefold.clustering.results import Entity
from onefold.clustering.storage.store import Store

# A model takes errors as independent, and they come together. So over two dozen labelled sets it missed a
# median of three times as many pairs as it expected to.
_MORE_MISSED = 3
_LEAST_OF_A_MATCH = 0.75  # on those sets, so many of the barest matches were true
_BANDS = 10
_EXPLAINED = 40  # of the entities that seem wrong


class Estimate(NamedTuple):
    estimated: Estimated
    related: list[Related]
    scores: list[ScoreBand]


class _Sampled(NamedTuple):
    id: str
    size: int
    members: list[str]
    weight: float  # how many entities it stands for


class _Opinion(NamedTuple):
    examined: dict[str, Examined]
    relation_of: Callable[[str, str], str | None]
    config: Config
    edges_seen: float  # the share of a sampled entity's edges to others


def estimate(source: Source, census: Census) -> Estimate:
    sample, config = _sample(source, census), source.config
    records = sorted(record for entity in sample for record in entity.members)
    if is_as_learned(config):
        found = {each.record: each for each in examined(source, records)}
        return _weigh(sample, _Opinion(found, lambda a, b: source.explain(a, b).relation, config, 1), "own")
    upserts = [
        Upsert(split_name(e.record)[1], dict(e.fields), split_name(e.record)[0])
        for e in examined(source, records, True)
    ]
    sources = {upsert.source for upsert in upserts}
    clean = {name: {"clean": True} for name in sources if config.is_clean(name)} if len(sources) > 1 else {}
    with ExitStack() as held:
        try:
            second = Engine(learn(upserts, {"sources": clean}).config, held.enter_context(Store()))
        except InputError:  # it finds no column to go by
            return Estimate(Estimated(None, None, 0, 0, None), [], [])
        second.ledger.drift.is_quiet = True
        second.load(upserts)

        def relation_of(a: str, b: str) -> str | None:
            relation: str | None = second.answer(second.questions.explain(a, b)).relation
            return relation

        found = {each.record: each for each in examined(second, records)}
        return _weigh(sample, _Opinion(found, relation_of, second.config, census.share), "second")


def _sample(source: Source, census: Census) -> list[_Sampled]:
    """The largest entities may hold most of the pairs, so they are always in it."""
    sample = [
        _Sampled(id, census.sample_sizes[id], members, 1 / census.share)
        for id, members in census.sample.items()
        if id not in census.largest
    ]
    for id, size in census.largest.items():
        if id in census.sample:
            sample.append(_Sampled(id, size, census.sample[id], 1))
        elif isinstance(entity := source.entity(id), Entity):
            sample.append(_Sampled(id, entity.size, entity.members[:MEMBERS], 1))
    return sorted(sample)


def _weigh(sample: list[_Sampled], opinion: _Opinion, by: str) -> Estimate:
    pairs = right = outside = wrong_entities = 0.0
    suspects: list[tuple[float, str, int, str, str]] = []
    bands = Counter[tuple[int, bool]]()
    for entity in sample:
        members = {name: each for name in entity.members if (each := opinion.examined.get(name))}
        links: list[tuple[float, str, str]] = []
        for near, far, chance, count, is_inside in _edges(members, entity, by):
            share = entity.weight * entity.size / len(members) * count / 2  # it is met from both ends
            share /= 1 if is_inside else opinion.edges_seen
            bands[min(int(chance * _BANDS), _BANDS - 1), is_inside] += round(2 * share)
            outside += 0 if is_inside else share * chance
            if far in members:
                links.append((max(chance, _LEAST_OF_A_MATCH) if chance > 0.5 else chance, near, far))
        links += [(1.0, each.first, name) for name, each in members.items() if each.first in members]
        if len(members) > 1:
            precision, weakest = _chained(list(members), links)
            pairs += entity.weight * comb(entity.size, 2)
            right += entity.weight * comb(entity.size, 2) * precision
            if weakest[0] < 0.5:
                wrong_entities += entity.weight
                suspects.append((precision, entity.id, entity.size, *weakest[1:]))
    related = [
        Related(id, size, (a, b), relation)
        for _, id, size, a, b in sorted(suspects)[:: max(1, len(suspects) // _EXPLAINED)][:_EXPLAINED]
        if (relation := opinion.relation_of(a, b))
    ]
    model = opinion.config.model
    missed = model.origin.missed if model and model.origin and pairs else 0
    estimated = Estimated(
        precision=round(right / pairs, 3) if pairs else 1.0,
        recall=round(right / (right + outside) * (1 - missed) ** _MORE_MISSED, 3)
        if right + outside >= 0.5
        else 1.0,
        overmerged=round(wrong_entities),
        sampled=len(opinion.examined),
        model=by,
    )
    scores = [
        ScoreBand(at / _BANDS, (at + 1) / _BANDS, bands[at, True] // 2, bands[at, False] // 2)
        for at in range(_BANDS)
    ]
    return Estimate(estimated, related, scores)


def _edges(
    members: dict[str, Examined], entity: _Sampled, by: str
) -> Iterator[tuple[str, str, float, int, bool]]:
    """Both ends, the probability, how many pairs of records it stands for, and whether it is within."""
    for name, each in members.items():
        for far in each.neighbours:
            is_inside = far.entity == entity.id if by == "own" else far.record in members
            yield name, far.record, probability(far.bits), each.records * far.records, is_inside


def _chained(members: list[str], links: list[tuple[float, str, str]]) -> tuple[float, tuple[float, str, str]]:
    """The mean probability of all pairs, and the weakest link that it takes to join them."""
    parts = {member: [member] for member in members}
    unlinked = [(0.0, members[0], member) for member in members]
    total, weakest = 0.0, unlinked[0]
    for link in [*sorted(links, reverse=True), *unlinked]:
        if (one := parts[link[1]]) is not (other := parts[link[2]]):
            small, large = sorted((one, other), key=len)
            total, weakest = total + link[0] * len(small) * len(large), link
            large += small
            parts.update(dict.fromkeys(small, large))
    return total / comb(len(members), 2), weakest
