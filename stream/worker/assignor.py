"""Shares the tasks out among the workers: evenly by load, and where possible where their stores are."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import msgspec
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment, ConsumerProtocolMemberMetadata
from faust.assignor import PartitionAssignor

from onefold.stream.runtime.tasks import Task

_WORTH_MOVING = 2  # the least load that a move must take off the busier worker


class Claim(msgspec.Struct):
    """What a worker brings to its group. Tasks are given by their partition of the tasks topic."""

    running: list[int]
    stored: list[int]


def share_out(tasks: Sequence[Task], claims: Mapping[str, Claim]) -> dict[int, str]:
    """With one shard, queries are read by the worker that can answer them from its store."""
    owners = _by_load(tasks, claims)
    if resolving := [owner for slot, owner in owners.items() if tasks[slot].stage == "resolve"]:
        owners |= {slot: resolving[0] for slot in owners if tasks[slot].name.startswith("intake-queries")}
    return owners


def _by_load(tasks: Sequence[Task], claims: Mapping[str, Claim]) -> dict[int, str]:
    """Tasks stay where they run, and then move one at a time while that evens the load."""
    workers = sorted(claims)
    owners: dict[int, str] = {}

    def load(worker: str) -> float:
        return sum(tasks[slot].load for slot, owner in owners.items() if owner == worker)

    def siblings(slot: int, worker: str) -> int:
        return sum(
            tasks[other].inbox == tasks[slot].inbox for other, owner in owners.items() if owner == worker
        )

    for slot in range(len(tasks)):
        if running := [worker for worker in workers if slot in claims[worker].running]:
            owners[slot] = running[0]
    for slot in sorted(set(range(len(tasks))) - owners.keys(), key=lambda slot: -tasks[slot].load):
        owners[slot] = min(workers, key=lambda w: (slot not in claims[w].stored, siblings(slot, w), load(w)))

    while True:
        loads, moves = {worker: load(worker) for worker in workers}, []
        for slot, source in owners.items():
            for target in workers:
                crowding = siblings(slot, source) - siblings(slot, target)
                relief = loads[source] - max(
                    loads[source] - tasks[slot].load, loads[target] + tasks[slot].load
                )
                if crowding > 1 or (crowding == 1 and relief >= min(_WORTH_MOVING, tasks[slot].load)):
                    cheap = slot in claims[target].stored or slot not in claims[source].stored
                    moves.append((crowding > 1, cheap, relief, slot, target))
        if not moves:
            return owners
        *_, slot, target = max(moves)
        owners[slot] = target


def assignor_for(
    topic: str, tasks: Callable[[], Sequence[Task]], claim: Callable[[], Claim]
) -> type[PartitionAssignor]:
    """Faust's own assignor knows neither loads nor stores."""

    class TaskAssignor(PartitionAssignor):
        def metadata(self, topics: Iterable[str]) -> Any:
            return ConsumerProtocolMemberMetadata(self.version, list(topics), msgspec.json.encode(claim()))

        def assign(self, cluster: Any, members: Mapping[str, Any]) -> dict[str, Any]:
            claims = {id: msgspec.json.decode(member.user_data, type=Claim) for id, member in members.items()}
            known = tasks()
            slots = range(len(cluster.partitions_for_topic(topic) or ()))
            # Slots past those that this worker knows of are for new input partitions, or are spare.
            owners = share_out(
                [
                    known[slot] if slot < len(known) else known[-1]._replace(load=0.01, inbox="")
                    for slot in slots
                ],
                claims,
            )
            return {
                id: ConsumerProtocolMemberAssignment(
                    self.version, [(topic, [s for s in slots if owners[s] == id])], b""
                )
                for id in members
            }

        def on_assignment(self, assignment: Any) -> None:
            pass

    return TaskAssignor
