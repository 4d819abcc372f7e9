"""What an audit finds. It is also the shape of its JSON."""

from msgspec import Struct

from onefold.clustering.records.drift import Drift

EXAMPLES = 10


class Estimated(Struct, frozen=True):
    precision: float | None  # pairwise, as is the next; None if no model can be learned from the records
    recall: float | None
    overmerged: int  # about how many entities hold a record that is more likely not theirs
    sampled: int  # records
    model: str | None  # whose estimate it is: "own", or a "second" that the audit learned


class SizeBand(Struct, frozen=True):
    least: int
    most: int
    entities: int


class ScoreBand(Struct, frozen=True):
    """About how many pairs with an edge have such a probability."""

    least: float
    most: float
    within: int  # an entity
    between: int


class Large(Struct, frozen=True):
    entity: str
    size: int
    label: str


class Doubtful(Struct, frozen=True):
    entity: str
    label: str
    kind: str  # as in the review queue
    records: tuple[str, str]


class Related(Struct, frozen=True):
    """An entity that holds two records which seem to be related, and not the same."""

    entity: str
    size: int
    records: tuple[str, str]
    relation: str


class Conflict(Struct, frozen=True):
    entity: str
    field: str
    values: tuple[str, str]


class SharedValue(Struct, frozen=True):
    field: str
    value: str
    entities: int
    examples: list[str]  # some of those


class Audit(Struct, frozen=True, kw_only=True):
    """Values are as matching sees them. Each list has a few examples."""

    headlines: list[str]
    estimated: Estimated
    records: int
    entities: int
    drift: list[Drift]
    sizes: list[SizeBand]
    scores: list[ScoreBand]
    largest: list[Large]
    doubtful: list[Doubtful]
    related: list[Related]
    conflicting_entities: int
    conflicts: list[Conflict]
    split_identifiers: int
    splits: list[SharedValue]
    shared: list[SharedValue]

    def __str__(self) -> str:
        from onefold.clustering.audit.rendering import as_text

        return as_text(self)

    def html(self) -> str:
        """A whole page, which loads nothing."""
        from onefold.clustering.audit.rendering import as_page

        return as_page(self)

    def _repr_html_(self) -> str:
        """For a notebook."""
        from onefold.clustering.audit.rendering import as_html

        return as_html(self)
