"""F1 before and after the first 100 items of the review queue are answered from the truth.

python -m benchmarks.review
"""

from tempfile import TemporaryDirectory

from benchmarks.labelled import load, print_table
from onefold import Judge, Resolver, learn, measure, rebuild
from onefold.clustering.rebuild import stored_changes

# F1 of dedupe after 100 answered questions, measured apart.
DEDUPE = {"fake_1000": 0.930, "restaurant": 0.959, "chicago_ece": 0.918, "cora": 0.909}


def trial(name):
    upserts, truth = load(name)

    def f1(resolver):
        return measure(dict(resolver.memberships()), truth).f1

    with TemporaryDirectory() as folder:
        with Resolver(learn(upserts).config, state := f"{folder}/state") as resolver:
            resolver.load(upserts)
            before, pairs = f1(resolver), [doubt.records for doubt in resolver.review(100)]
            resolver.load(Judge((a, b), "same" if truth[a] == truth[b] else "different") for a, b in pairs)
            judged, config = f1(resolver), learn(stored_changes(resolver.engine)).config
        rebuild(state, config)
        with Resolver(state=state) as resolver:
            return [name, len(pairs), before, judged, f1(resolver), DEDUPE[name]]


if __name__ == "__main__":
    print_table(["Set", "Answers", "Before", "Judged", "Learned again", "dedupe"], map(trial, DEDUPE))
