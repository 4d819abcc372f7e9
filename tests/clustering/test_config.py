import pytest

from onefold import ConfigError, load_config
from tests.support.histories import TANGLE, tangle


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("repair.metod=star", "repair.metod: is not a setting; did you mean 'method'?"),
        ("repair.method=centre", "repair.method: 'centre' is not known; did you mean 'center'?"),
        ("repair.cover=7", "repair.cover: 7 is not known; choose from direct, monotone, connected"),
        ("repiar.method=star", "repiar: is not a setting; did you mean 'repair'?"),
        ("repair=star", "repair: must be a table"),
        ("repair.method", "repair.method: has no value"),
        ("repair.refine=yes", "repair.refine: 'yes' is not true or false"),
        ("match.threshold=85", "match.threshold: 85 is not a number above 0 and at most 1"),
        ("match.floor=0.9", "match.floor: must be at most match.threshold"),
        ("match.veto=[{below=1}]", "match.veto[0].fields: is missing"),
        ("match.veto=[{fields=['nme']}]", "match.veto[0].fields: 'nme' is not a field; did you mean 'name'?"),
        (
            "fields.name.kind=organization",
            "fields.name.kind: 'organization' is not known; did you mean 'organisation'?",
        ),
        ("fields.name.compare=distance", "fields.name.compare: 'distance' needs kind = \"coordinates\""),
        ("fields.name.weight=inf", "fields.name.weight: inf is not a number"),
        ("blocking.keys=['name']", "blocking.keys[0]: must be a list; write ['name']"),
        ("blocking.keys=[]", "blocking.keys: is empty"),
        (
            "blocking.keys=[['prefx(name, 2)']]",
            "blocking.keys[0][0]: 'prefx' is not a transform; did you mean 'prefix'?",
        ),
        ("blocking.keys=[['prefix(name)']]", "write it like prefix(surname, 3)"),
        (
            "blocking.divide_by=['plac']",
            "blocking.divide_by[0]: 'plac' is not a field; did you mean 'place'?",
        ),
        ("fields={}", "fields: nothing to match on"),
    ],
)
def test_a_mistake_is_named_with_its_key_and_the_likely_fix(override, message):
    with pytest.raises(ConfigError) as error:
        tangle(override)
    assert message in str(error.value)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text(TANGLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_config(path) == tangle()


def test_bad_toml_is_named_with_its_line(tmp_path):
    (tmp_path / "config.toml").write_text("[fields.name]\nkind = person\n")
    with pytest.raises(ConfigError, match="line 2"):
        load_config(tmp_path / "config.toml")


def test_only_matching_settings_change_the_fingerprint():
    assert tangle("repair.method=star", "service.partitions=3").fingerprint() == tangle().fingerprint()
    assert tangle("fields.name.weight=2").fingerprint() != tangle().fingerprint()
