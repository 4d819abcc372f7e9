"""Gives a rebuild the edges that the old store has, where scoring would only find them again."""

from collections import defaultdict
from tempfile import TemporaryFile

import numpy as np
from msgspec.structs import replace

from onefold.clustering.edges import NO_EDGE, pack_edges
from onefold.clustering.engine import Engine
from onefold.clustering.matching.evidence import paired
from onefold.clustering.steps import Found, Step


def score_alike(old: Engine, new: Engine) -> bool:
    """Whether their matching differs in its threshold at most."""

    def identity(engine: Engine) -> tuple[str, int]:
        match = replace(engine.config.match, threshold=None, floor=None, learn_again=True)
        return replace(engine.config, match=match).fingerprint(), engine.scorer.floor

    return identity(old) == identity(new)


class StoredEdges:
    """In place of the new engine's match step, while it loads the old one's records."""

    def __init__(self, old: Engine, new: Engine) -> None:
        self._old, self._new = old, new
        with TemporaryFile() as file:  # by old vertex, the new one, once there is one
            self._heirs = np.memmap(file, np.int64, "w+", shape=old.ledger.number + 1).view(np.ndarray)
        # Copies that say little share a vertex under one threshold, and not under a higher one.
        self._parted: dict[int, list[int]] = defaultdict(list)

    def __call__(self, steps: list[Step]) -> list[Found]:
        self._new.matcher.match(steps, compares=False)
        vertices = [self._old.ledger.vertex_of(step.record) or 0 for step in steps]
        stored = self._old.repairer.topology.packed_edges(vertices, only_older=False)
        self._old.store.trim()
        return [
            Found(self._edges(step, vertex, packed)) if step.profile else Found()
            for step, vertex, packed in zip(steps, vertices, stored, strict=True)
        ]

    def _edges(self, step: Step, vertex: int, packed: bytes) -> bytes:
        edges, more = np.frombuffer(packed, np.int64).reshape(-1, 2).copy(), dict[int, int]()
        for other, edge in edges.tolist() if self._parted else ():
            more |= dict.fromkeys(self._parted.get(other, ()), edge)
        edges[:, 0] = self._heirs[edges[:, 0]]
        if (earlier := int(self._heirs[vertex])) and step.profile and not step.profile.stands_for:
            copies = self._parted[vertex] = [*self._parted[vertex], earlier][
                -self._new.config.blocking.limit :
            ]
            units, pair = paired([step.packed], [0], [0])
            self._new.scorer.find_edges(units, units, pair)
            more |= {copy: edge for copy in copies if (edge := int(pair["edge"][0])) != NO_EDGE}
        self._heirs[vertex] = step.new
        return edges[edges[:, 0] > 0].tobytes() + pack_edges(more)
