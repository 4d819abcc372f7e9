"""Experiment III of Nascimento (2017): the 13 methods of table 8.9, under Sliced Increments.

Each method starts from Center's clustering of the whole set. Increment i puts back what the last one
deleted, and deletes 2^(i-1) records at random, while that is at most half of the set. As in the thesis,
the graph is scored beforehand and nothing that a filter leaves out is settled.
"""

import random
import time
from pathlib import Path
from statistics import fmean

from benchmarks.labelled import load, table
from onefold import Delete, Resolver, load_config, measure
from onefold.clustering.edges import pack_edges
from onefold.clustering.engine import Engine
from onefold.clustering.evaluation.stability import accumulated_time, efficacy_stability, efficiency_stability
from onefold.clustering.steps import Found

REPETITIONS = {"cora": 10, "dblpm4": 5}

# The settings, and the thesis's mean F on Cora and DBLPM4 (tables 8.11 and 8.12).
METHODS = {
    "Greedy": ([], 0.764, 0.894),
    "Q-Greedy, R": (["repair.filter=random"], 0.750, 0.752),
    "Q-Greedy, MN": (["repair.filter=most-neighbours"], 0.741, 0.860),
    "Q-Greedy, lC": (["repair.filter=least-cohesive"], 0.736, 0.854),
    "Q-Greedy, Md": (["repair.filter=max-degree"], 0.723, 0.852),
    "Q-Greedy, Mw": (["repair.filter=max-weight"], 0.734, 0.846),
    "Q-Greedy, mC": (["repair.filter=min-connectivity"], 0.744, 0.825),
    "Center, then Q-Greedy": (["repair.method=center", "repair.refine=true"], "-", "-"),
    "Merge-Center, then Q-Greedy": (["repair.method=merge-center", "repair.refine=true"], "-", "-"),
    "Star, then Q-Greedy": (["repair.method=star", "repair.refine=true"], "-", "-"),
    "Center": (["repair.method=center"], 0.741, 0.873),
    "Merge-Center": (["repair.method=merge-center"], 0.848, 0.922),
    "Star": (["repair.method=star"], 0.790, 0.842),
}


class Experiment:
    def __init__(self, name):
        self.name = name
        self.config = Path(__file__).parents[1] / f"examples/thesis/{name}.toml"
        self.upserts, self.truth = load(name)
        with Resolver(load_config(self.config)) as resolver:
            resolver.load(self.upserts)
            self.digest_of = {record: resolver.engine.ledger.find(record).digest for record in self.truth}
            digests = {vertex: self.digest_of[record] for record, vertex in resolver.engine.ledger.vertices()}
            edges = resolver.engine.repairer.topology.edges
            self.graph = {
                digest: {digests[other]: score for other, score in edges(vertex).items()}
                for vertex, digest in digests.items()
            }

    def increments(self):
        rng = random.Random(0)
        for _ in range(REPETITIONS[self.name]):
            gone = []
            for size in (2**i for i in range(len(self.upserts).bit_length() - 1)):
                back, gone = gone, rng.sample(self.upserts, size)
                yield back + [Delete(upsert.id) for upsert in gone]
            yield gone

    def apply(self, resolver, changes):
        """One increment. Returns the edges in its directly connected cover, and the seconds of its repair."""
        vertices, increment = resolver.engine.graph.vertices, []
        for (step,) in (
            resolver.engine.ledger.sequence(resolver.engine.prepare(change)) for change in changes
        ):
            digest, edges = self.digest_of[step.record], None
            if step.retired:
                del self.vertex_of[digest]
            if step.profile:
                near = self.graph[digest]
                edges = {self.vertex_of[other]: near[other] for other in near if other in self.vertex_of}
                self.vertex_of[digest] = step.new
            increment.append((step, edges))
        reached = {
            vertex for step, edges in increment for vertex in (step.old, step.new, *(edges or ())) if vertex
        }
        clusters = {row.cluster for row in map(vertices.find, reached) if row}
        members = (v for id in clusters for v in resolver.engine.clusters[id].vertices)
        size = sum(len(resolver.engine.repairer.topology.edges(vertex)) for vertex in members)
        found = [Found(None if edges is None else pack_edges(edges)) for _, edges in increment]
        began = time.process_time()
        list(resolver.engine.repairer.repair([([step for step, _ in increment], found)]))
        return size, time.process_time() - began

    def run(self, settings):
        self.vertex_of = {}
        with Resolver(load_config(self.config, ["repair.method=center"])) as resolver:
            self.apply(resolver, self.upserts)
            resolver.engine = Engine(load_config(self.config, settings), resolver.engine.store)
            history, costs = [], []
            for changes in self.increments():
                costs.append(self.apply(resolver, changes))
                found = dict(resolver.memberships())
                history.append(measure(found, {record: self.truth[record] for record in found}))
        return history, costs


def report(name):
    experiment, rows, greedy = Experiment(name), [], 0
    for method, (settings, *thesis) in METHODS.items():
        history, costs = experiment.run(settings)
        seconds = accumulated_time(costs)
        greedy = greedy or seconds  # Greedy comes first
        rows.append(
            [
                method,
                fmean(quality.thesis_f for quality in history),
                thesis[name == "dblpm4"],
                history[-1].cpr,
                history[-1].recall,
                fmean(quality.wcpr for quality in history),
                history[-1].f1,
                efficacy_stability(history),
                efficiency_stability(costs),
                f"{seconds:.1f}",
                f"{seconds / greedy:.2f}",
            ]
        )
    quality = ["Mean F", "Thesis", "Last CPr", "Last CRc", "Mean wCPr", "Last F1", "dgEfficacy"]
    return table(["Method", *quality, "dgEfficiency", "Seconds", "Of Greedy's"], rows)
