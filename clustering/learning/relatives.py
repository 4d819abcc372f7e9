"""The ways in which two records can be alike and not the same. Each is a class of the mixture.

In such a class a field has a level for a reason, with the chance `own`, and otherwise as strangers do. What
makes the class what it is stays fixed, and the rest is learned.
"""

from dataclasses import dataclass, field

import numpy as np

from onefold.clustering.learning import constants
from onefold.clustering.learning.headers import hints_of
from onefold.clustering.learning.pairs import Floats
from onefold.clustering.learning.terms import Term, normalised
from onefold.clustering.values.levels import LEVELS, PART, SLIP


@dataclass(kw_only=True)
class Relation:
    name: str  # for people to read; "" if its pairs are only look-alikes, which grow as strangers do
    pairs: float  # how many are believed for each record
    most_pairs: float = np.inf
    shares: set[Term] = field(default_factory=set)  # the fields in which its pairs are believed to agree
    always: dict[Term, Floats] = field(default_factory=dict)  # the levels that a field is sure to be among
    never: list[Term] = field(default_factory=list)  # it is known by a difference in one of these
    follows: list[Term] = field(default_factory=list)  # fields that are often made from what its pairs share
    needs: Term | None = None  # a pair that lacks this field is not of the class
    like_the_same: set[Term] = field(default_factory=set)  # the fields in which it is just as the same are
    is_near: bool = False  # its whole texts are believed to be as alike as those of the same
    is_learned: bool = True

    def believed(self, term: Term) -> Floats:
        """`own` by level, before any pair is seen."""
        if term in self.always:
            return constants.SURE * self.always[term]
        if term in self.follows:
            return np.array(constants.EMAILS_OF_NAMESAKES)
        if term in self.never:
            return np.zeros(LEVELS)
        if term in self.shares:
            return constants.SHARED * term.agreeing
        if not term.is_individual:
            return (constants.UNSHARED if self.is_learned else 0) * term.agreeing
        own = term.belief.relatives * term.agreeing
        if term.is_resembled:
            own += constants.RESEMBLING
        if not self.name:
            own[SLIP:] = 0
        return own

    def held(self, term: Term, own: Floats) -> Floats:
        """What was learned, within what the class allows. Relatives seldom agree in what tells them apart."""
        believed = self.believed(term)
        if term in self.always:
            if not self.name:  # or namesakes would take in all strangers whose names are a little alike
                own = np.where(np.arange(LEVELS) < PART, believed, own)
            return constants.SURE * normalised(own * (believed > 1e-9))
        if term in self.follows:
            return np.minimum(own, constants.MOST_EMAILS_OF_NAMESAKES)
        if term in self.never:
            return believed
        if self.needs and term.kind == "identifier" and constants.EDITIONS_SHARE_IDS:
            return own
        if term.is_individual and term not in self.shares:
            most = believed * term.belief.most_relatives / max(term.belief.relatives, 1e-9)
            return np.where((np.arange(LEVELS) < PART) & term.is_resembled, own, np.minimum(own, most))
        return own


def relations_of(terms: list[Term], main: Term | None) -> list[Relation]:
    relations = [Relation(name="", pairs=constants.LOOK_ALIKES)]
    if main and main.kind in ("given-name", "person"):
        relations += [*_groups(terms, people=True), *_kin(terms, main)]
    else:
        relations += [*_groups(terms, people=False), *_variants(terms, main), *_editions(terms, main)]
    return [relation for relation in relations if relation.pairs]


def _shared(terms: list[Term]) -> list[Term]:
    return [term for term in terms if not term.is_individual]


def _home(terms: list[Term]) -> list[Term]:
    return [term for term in _shared(terms) if term.is_place and "organisation" not in hints_of(term.name)]


def _leader(terms: list[Term]) -> Term | None:
    """The best of some fields at gathering records into small groups."""
    selective = [term for term in terms if term.is_selective and term.kind != "surname"]
    return max(selective, key=lambda term: (term.kind == "address", term.filled), default=None)


def _groups(terms: list[Term], people: bool) -> list[Relation]:
    """Those at one place; and those with something else in common, such as an employer or an album."""
    home = _home(terms)
    others = [term for term in _shared(terms) if term not in home and term.kind != "surname"]
    groups = [(_leader(home), home if people else _shared(terms)), (_leader(others), others)]
    return [
        Relation(
            name="same household" if people and leader in home else f"same {leader.name}",
            pairs=constants.GROUPS,
            shares=set(shares),
            always={leader: leader.agreeing},
        )
        for leader, shares in groups
        if leader
    ]


def _kin(terms: list[Term], main: Term) -> list[Relation]:
    """Namesakes who are strangers; twins; and a father and son, or a man and a wife who goes by his name."""

    def individual(*kinds: str) -> list[Term]:
        return [term for term in terms if term.is_individual and term.kind in kinds]

    name = {term: term.alike for term in terms if term is main or term.kind == "surname"}
    born, shared = individual("date", "year", "number"), _shared(terms)
    telling = born + individual("sex", "identifier")
    apart = [term for term in terms if term not in name and term.often_equal and term.is_selective]
    namesakes = Relation(
        name="",
        pairs=constants.NAMESAKES,
        most_pairs=np.inf if apart else constants.NAMESAKES,
        shares=set(individual("sex")),
        always=name,
        never=apart,
        follows=individual("email"),
        is_learned=bool(apart),
    )
    twins = Relation(
        name="twins",
        pairs=constants.TWINS if born else 0,
        most_pairs=constants.MOST_TWINS,
        never=[main],
        like_the_same={*shared, *born, *individual("email")},
        is_learned=False,
    )
    heirs = Relation(
        name=f"same name, but {' or '.join(term.name for term in telling)} differs",
        pairs=constants.EDITIONS if telling else 0,
        shares={*shared, *individual("middle-name")},
        always={term: term.agreeing for term in (main, _leader(_home(terms))) if term},
        never=telling,
    )
    return [namesakes, twins, heirs]


def _variants(terms: list[Term], main: Term | None) -> list[Relation]:
    if main is None or not main.is_worded:
        return []
    shares = {term for term in terms if term is not main and term.kind != "identifier"}
    always = {main: np.array(constants.VARIANT_LEVELS)}
    return [Relation(name="variants", pairs=constants.VARIANTS, shares=shares, always=always, is_near=True)]


def _editions(terms: list[Term], main: Term | None) -> list[Relation]:
    """Things that differ in one telling field alone; and things that have one name and differ in any."""
    telling = [term for term in terms if term.is_stable and term is not main and term.kind != "surname"]
    relations = [
        Relation(
            name=f"alike but for {term.name}",
            pairs=constants.EDITIONS,
            never=[term],
            needs=term,
            like_the_same={
                other
                for other in terms
                if other is not term and other.kind != "identifier" and not (term.is_place and other.is_place)
            },
        )
        for term in sorted(telling, key=lambda term: term.kind != "identifier")[: constants.MOST_EDITIONS]
    ]
    if main and telling:
        is_elsewhere = any(term.is_place for term in telling)
        relations.append(
            Relation(
                name=f"same {main.name}, but {' or '.join(term.name for term in telling)} differs",
                pairs=constants.EDITIONS,
                shares={term for term in _shared(terms) if not (is_elsewhere and term.is_place)},
                always={main: main.agreeing},
                never=telling,
                is_near=True,
            )
        )
    return relations
