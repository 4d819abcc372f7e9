"""The repair step alone, on a graph that a test draws."""

import numpy as np

from onefold.clustering.config.schema import Repair
from onefold.clustering.edges import Affinities, pack_edges
from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.naming import Naming
from onefold.clustering.repair.repairer import Repairer
from onefold.clustering.steps import Found, Profile, Step, Tally
from onefold.clustering.storage.store import Store


class Drawn:
    """Vertices are letters, and edges are written `{"ab": 0.9}`. A pair matches above 0.5."""

    def __init__(self, edges, sources=None, **settings):
        self.edges = edges
        self.sources = sources or {}
        self.store, self.tally = Store(), Tally()
        self.directory = directory = Directory(self.store)
        self.repairer = Repairer(
            Repair(**settings),
            lambda _: Affinities(np.arange(1001) / 1000 - 0.5, 0),
            directory.graph,
            directory.clustering,
            Naming(directory),
            self.tally,
        )
        self.vertices = {}
        self.number = 0

    def _step(self, name, delete=False):
        self.number += 1
        old = self.vertices.pop(name, None)
        if delete:
            return Step(self.number, name, old, None, old), Found()
        scores = {pair.replace(name, ""): score for pair, score in self.edges.items() if name in pair}
        edges = {self.vertices[far]: round(s * 1000) for far, s in scores.items() if far in self.vertices}
        self.vertices[name] = old or self.number
        profile = Profile((), (self.sources[name],) if name in self.sources else ())
        return Step(self.number, name, old, self.vertices[name], old, profile), Found(pack_edges(edges))

    def _repair(self, increment):
        list(self.repairer.repair([tuple(zip(*increment, strict=True))]))

    def put(self, names):
        for name in names:
            self._repair([self._step(name)])
        return self

    def put_together(self, names):
        self._repair([self._step(name) for name in names])
        return self

    def delete(self, name):
        self._repair([self._step(name, delete=True)])
        return self

    def entity(self, name):
        return self.directory.graph.vertices[self.vertices[name]].cluster

    def groups(self):
        groups = {}
        for name in sorted(self.vertices):
            groups[self.entity(name)] = groups.get(self.entity(name), "") + name
        return " ".join(groups.values())

    def __del__(self):
        self.store.close()
