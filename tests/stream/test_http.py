"""The HTTP API, and the commands that explain and correct."""

import base64
import csv
import io
import json
import os

import pytest
from jsonschema import Draft202012Validator

from tests.support.cli import onefold
from tests.support.console import FORMULA, SCRIPT, call, served, stored

pytestmark = pytest.mark.slow


@pytest.fixture
def state(tmp_path):
    return stored(tmp_path)


def test_each_endpoint_answers_as_the_openapi_description_says(state):
    pair = {"records": ["3", "4"]}
    with served(state) as url:
        described = json.loads(call(f"{url}/openapi.json")[1])
        asked = [
            ("/v1/records/{record}", "/v1/records/1", None, 200),
            ("/v1/records/{record}", "/v1/records/1?details=true", None, 200),
            ("/v1/entities/{entity}", "/v1/entities/none", None, 404),
            ("/v1/explain", "/v1/explain?left=1&right=3", None, 200),
            ("/v1/explain", "/v1/explain?left=1&right=none", None, 404),
            ("/v1/find", "", {"text": "okafor", "limit": 1}, 200),
            ("/v1/find", "", {"text": ""}, 400),
            ("/v1/search", "", {"fields": {"email": "ada@example.org"}}, 200),
            ("/v1/review", "", None, 200),
            ("/v1/judgements", "", pair | {"verdict": "same", "by": "Ann"}, 200),
            ("/v1/judgements", "", pair | {"verdict": "different"}, 409),
            *((f"/v1/{path}", "", None, 200) for path in ("judgements", "decisions", "largest", "status")),
            *((f"/v1/{path}", "", None, 200) for path in ("health", "open-run")),
            ("/v1/runs", "", None, 400),
        ]
        for path, concrete, body, expected in asked:
            status, text = call(url + (concrete or path), body)
            answers = described["paths"][path]["post" if body else "get"]["responses"]
            schema = answers[str(expected)]["content"]["application/json"]["schema"]
            assert status == expected, path
            Draft202012Validator(schema | {"components": described["components"]}).validate(json.loads(text))
    assert {path for path, *_ in asked} == described["paths"].keys()


def test_other_origins_and_those_without_the_token_change_nothing(state):
    judgement = {"records": ["3", "4"], "verdict": "same"}
    with served(state) as url:
        for status, headers in [
            (403, {"Origin": "http://other.example"}),
            (403, {"Origin": "http://127.0.0.1:1"}),
            (403, {"Origin": "null"}),
            (403, {"Sec_Fetch_Site": "same-site"}),
            (400, {"Content_Type": "text/plain"}),
            *(
                (400, {"Host": host})
                for host in ("[", "a b", "localhost:x", "localhost:99999", "a@localhost")
            ),
            (401, {"Host": "other.example", "Origin": "http://other.example"}),
        ]:
            assert call(f"{url}/v1/judgements", judgement, **headers)[0] == status
        assert json.loads(call(f"{url}/v1/judgements")[1])["judgements"] == []
    with served(state, ONEFOLD_TOKEN="secret") as url:
        assert call(url)[0] == call(f"{url}/v1/judgements", judgement)[0] == 401
        assert call(url, Authorization=f"Basic {base64.b64encode(b'anyone:secret').decode()}")[0] == 200
        assert call(f"{url}/v1/judgements", judgement, Authorization="Bearer secret")[0] == 200


def test_the_commands_on_a_store_and_formulas_stay_text(state, tmp_path):
    golden = list(csv.DictReader(io.StringIO(onefold("export", "--golden", "--state", state))))
    (ada,) = (row for row in golden if row["size"] == "2")
    assert (ada[SCRIPT], ada[f"{SCRIPT} (from)"], ada["given_name"]) == (f"'{FORMULA}", "main:1", "Ada")
    (match,) = json.loads(onefold("query", "--search", '{"name": "ada byrne"}', "--state", state))["matches"]
    assert match["entity"] == ada["entity"]

    queue = onefold("review", "--state", state)
    (tmp_path / "queue.csv").write_text(queue.replace(",,possible-match", ",same,possible-match"))
    assert onefold("judge", "--from", tmp_path / "queue.csv", "--state", state) == "1 judgement\n"
    assert json.loads(onefold("explain", "3", "4", "--json", "--state", state))["reason"] == "judged-same"
    assert "two entities" in onefold("judge", "3", "4", "clear", "--state", state)


def test_results_are_utf_8_in_any_locale_and_a_bad_judgement_is_named_by_its_line(state, tmp_path):
    onefold("judge", "青松", "3", "same", "--state", state)
    assert "main:青松" in onefold(
        "judgements", "--state", state, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    (tmp_path / "pairs.csv").write_text("left,right,verdict\n1,3,same\n4,4,same\n")
    assert "line 3" in onefold("judge", "--from", tmp_path / "pairs.csv", "--state", state, fails=True)


def test_finding_joining_and_taking_out_by_their_commands(state):
    def run(*arguments):
        return onefold(*arguments, "--state", state)

    assert run("find", "tom", "okafr").splitlines()[1].split("  ")[1:4] == [
        "Tom Okafor",
        "1 record",
        "main:3",
    ]
    assert run("join", "1", "3", "--by", FORMULA).endswith(", of 3 records.\n")
    assert "was joined to" in onefold("take-out", "3", "--state", state, fails=True)
    (decision,) = csv.DictReader(io.StringIO(run("decisions")))
    assert (decision["verdict"], decision["by"]) == ("join", f"'{FORMULA}")
    run("withdraw", decision["id"])
    assert run("take-out", "1").endswith(", of 1 record.\n")
    assert run("judgements").splitlines()[1:] == ["main:1,main:<b>2,different"]
