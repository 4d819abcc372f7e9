import pytest

from onefold import InputError, measure
from onefold.clustering.evaluation.stability import accumulated_loss, efficacy_stability, efficiency_stability


def measured(*clusters):
    """Each cluster is spelt as the true entities of its records."""
    records = [(number, entity) for number, cluster in enumerate(clusters) for entity in cluster]
    return measure(dict(enumerate(n for n, _ in records)), dict(enumerate(e for _, e in records)))


def test_the_thesis_figure_6_1_a():
    quality = measured("aaaa", "aa", "bbbbb", "bb", "cccc", "ccc")
    assert quality.cpr == 1
    assert (quality.recall, quality.thesis_f, quality.pcpr) == pytest.approx((0.47, 0.64, 0.5), abs=0.005)


def test_the_thesis_figure_6_1_b_with_its_misprints_corrected():
    quality = measured("aaaabbcccdddeeefff", "aaa", "bbbb", "cc", "dd", "ee")
    assert (quality.cpr, quality.pcpr, quality.wcpr) == pytest.approx((0.854, 0.854, 0.491), abs=0.001)


def test_pairs():
    assert measured("aab", "a")[:3] == pytest.approx((1 / 3, 1 / 3, 1 / 3))
    assert measured("a", "b").f1 == 1


def test_records_must_be_the_same():
    with pytest.raises(InputError, match="lacks 1 records"):
        measure({"1": "e"}, {"1": "e", "2": "e"})


def test_stability():
    assert accumulated_loss([0.9, 0.7, 1.0, 0.9]) == pytest.approx(0.3)
    assert efficacy_stability([measured("aa", "a"), measured("aaa")]) == 1
    assert efficacy_stability([measured("aa", "bb"), measured("aab", "b")]) == pytest.approx(1 - 4 / 7)
    assert efficiency_stability([(40, 2.0), (10, 1.0), (40, 4.0)]) == pytest.approx((0.625 + 0.8125) / 2)
