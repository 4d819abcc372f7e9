"""Makes the stage that a task runs."""

from collections.abc import Callable

from clustering.storage.store import Store
from stream.pipeline.intake import Intake
from stream.pipeline.match import Matching
from stream.pipeline.plan import Task
from stream.pipeline.repair import Repairing
from stream.pipeline.resolve import Resolve
from stream.pipeline.route import Routing
from stream.pipeline.sequence import Sequencing
from stream.pipeline.stage import Site, Stage

STAGES: dict[str, Callable[[Site, Task, Store], Stage]] = {
    "intake": Intake,
    "resolve": Resolve,
    "sequence": Sequencing,
    "match": Matching,
    "route": Routing,
    "repair": Repairing,
}
