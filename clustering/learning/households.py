"""People who live together share most fields. A given name and a birth date tell them apart."""

from bisect import bisect_right

from clustering.config.model import CUTS, EQUAL
from clustering.config.schema import Config, Veto
from clustering.learning.study import MISSING, Study
from clustering.records.names import GIVEN_NAMES

CONFLICT = 0.7  # values that are less alike differ by more than a slip
_ALIKE = 0.35  # in text


def household_veto(study: Study, config: Config) -> Veto | None:
    """A veto for data about people, as strict as the sample allows."""
    columns = {name: [row[i] for row in study.rows if row[i]] for i, name in enumerate(config.fields)}
    usual = {
        name: field for name, field in config.fields.items() if len(columns[name]) >= len(study.rows) / 2
    }
    people = [name for name, field in usual.items() if field.kind == "person" and not field.without]
    dates = [name for name, field in usual.items() if field.kind == "date"]
    if not people or not dates:
        return None
    given = max(people, key=lambda name: sum(not GIVEN_NAMES.isdisjoint(v.split()) for v in columns[name]))
    born = min(dates, key=lambda name: sorted(columns[name])[len(columns[name]) // 2])

    conflict = bisect_right(CUTS, CONFLICT)
    names, days = study.columns[given].levels, study.columns[born].levels
    compared = (study.cosines > _ALIKE) & (names != MISSING) & (days != MISSING)
    agreeing, other_name = compared & (names >= conflict), compared & (names < conflict)
    if (days[agreeing] < conflict).sum() > 5 + agreeing.sum() / 2:
        return None  # the date says when a row was made, or some such, and not who it is about
    both = other_name & (days < conflict)

    # A personal code is one that such pairs have no more often than slips would explain.
    personal = []
    for name, field in usual.items():
        levels, chance = study.columns[name].levels, study.columns[name].random_levels
        equal = (compared & (levels == EQUAL)).sum()
        is_code = (
            field.kind == "code"
            and all(map(str.isdigit, columns[name][:50]))
            and len(max(columns[name][:50], key=len)) >= 7
        )
        if is_code and (chance == EQUAL).mean() < 0.002 and (both & (levels == EQUAL)).sum() < 0.03 * equal:
            personal.append(name)
    if both.sum() + 1 > other_name.sum() / 2:  # where names conflict, it is more often a relative than a slip
        return Veto(fields=[given], below=CONFLICT, unless=[born, *personal], firm=False)
    return Veto(fields=[given, born], below=CONFLICT, unless=personal, firm=False)
