"""With no configuration and no labels, the smaller labelled sets meet their targets."""

from statistics import fmean

import pytest

from benchmarks.labelled import BENCHMARKS, LISTS, TABLES, figure, learned_for, load, resolved
from benchmarks.verdicts import changes_in_f1

pytestmark = pytest.mark.slow

LARGE = {"historical_50k", "musicbrainz_20k", "febrl4", "payroll", "historical_50k:rare+cluttered"}
INVENTED = {
    "students": 0.98,
    "donors": 0.96,
    "hotels": 0.97,
    "vehicles": 0.95,
    "books": 0.95,
    "apparel": 0.75,
    "branches": 0.97,
}


def measured(name):
    upserts, truth = load(name)
    return figure(resolved(upserts, learned_for(name, upserts)), truth)


@pytest.mark.parametrize(
    "name", [name for name in BENCHMARKS | TABLES if name not in LARGE and ":" not in name]
)
def test_the_target_is_met(data, name):
    assert measured(name) >= (BENCHMARKS | TABLES)[name]


def test_the_targets_are_met_on_average_where_duplicates_are_rare(data):
    """One draw of a set may hold as few as thirteen duplicates."""
    margins = [
        measured(name) - target for name, target in TABLES.items() if ":" in name and name not in LARGE
    ]
    assert fmean(margins) >= 0
    assert sorted(margins)[1] >= -0.05


@pytest.mark.parametrize("name", LISTS)
def test_a_list_with_no_duplicates_comes_back_whole(data, name):
    assert measured(name) <= LISTS[name]


@pytest.mark.parametrize("name", INVENTED)
def test_an_invented_table_is_resolved(name):
    assert measured(name) >= INVENTED[name]


def test_recurring_invoices_stay_apart():
    assert measured("invoices") == 0


def test_a_few_true_verdicts_of_any_side_cost_nothing(data):
    assert min(changes_in_f1("cora", counts=[20])[1]) >= -0.01
