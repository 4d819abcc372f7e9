"""The console in a real browser, and the HTTP API behind it."""

import base64
import csv
import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from onefold import Resolver, Upsert, load_config
from tests.support.broker import fetch, free_port, until
from tests.support.cli import onefold
from tests.support.faults import PEOPLE

pytestmark = pytest.mark.slow

SCRIPT = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
FORMULA = '=HYPERLINK("http://example.org")'
ADA = {"given_name": "Ada", "surname": "Byrne", "born": "1985-03-14", "email": "ada@example.org"}
RECORDS = [
    Upsert("1", ADA | {"note": SCRIPT, SCRIPT: FORMULA}),
    Upsert("<b>2", ADA | {"surname": "Byrn"}),
    Upsert("3", {"given_name": "Tom", "surname": "Okafor", "born": "1970-01-02", "phone": "020 7946 0001"}),
    Upsert("4", {"given_name": "Tim", "surname": "Okafor", "born": "1970-11-28", "phone": "020 7946 0001"}),
]


@pytest.fixture(scope="module")
def browser():
    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("the console's tests need chromium on the PATH, or in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    expect.set_options(timeout=60_000)
    page, faults, asked = browser.new_page(), [], []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: asked.append(request.url))
    yield page
    assert page.title() == "Onefold"
    page.close()
    assert not faults
    assert all(url.startswith("http://127.0.0.1:") for url in asked)


@pytest.fixture
def state(tmp_path):
    with Resolver(load_config(PEOPLE), tmp_path / "store") as resolver:
        resolver.load(RECORDS)
    return tmp_path / "store"


def call(url, body=None, **headers):
    headers = {"Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
    return fetch(url, body and json.dumps(body).encode(), headers)


@contextmanager
def served(state, **env):
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "onefold", "serve", "--state", state, "--http", address]
    process = subprocess.Popen(command, env=os.environ | env)
    try:
        until(lambda: call(f"http://{address}/readyz")[0] == 200)
        yield f"http://{address}"
    finally:
        process.terminate()
    assert process.wait(60) == 0


def search_open_and_part(page, url):
    page.goto(url)
    expect(page.locator("#live")).to_contain_text("4 records in 3 entities")
    page.get_by_label("email").fill("ADA@example.org")
    page.keyboard.press("Enter")
    page.locator(".result a").click()
    expect(page.locator(".title")).to_contain_text("2 records")
    expect(page.locator(".node")).to_have_count(2)
    expect(page.locator(".records")).to_contain_text(SCRIPT)
    expect(page.locator(".weights")).to_contain_text("ada byrn")
    page.get_by_role("button", name="Different").click()
    expect(page.locator(".title")).to_contain_text("1 record")
    expect(page.get_by_role("row", name="split off")).to_contain_text("Judged different: main:1 main:<b>2")
    expect(page.locator("#live")).to_contain_text("4 records in 4 entities")


def test_a_split_and_a_review_on_a_store(page, state):
    with served(state) as url:
        search_open_and_part(page, url)
        page.get_by_role("link", name="Review").click()
        expect(page.locator(".sides")).to_contain_text("Okafor")
        for key, answered in (("d", 1), ("u", 0), ("s", 1)):
            page.keyboard.press(key)
            expect(page.locator("main")).to_contain_text(f"{answered} of 1 answered")
        page.get_by_role("link", name="Judgements").click()
        expect(page.locator("tbody tr")).to_have_count(2)
    assert onefold("judgements", "--state", state).splitlines() == [
        "left,right,verdict",
        "main:1,main:<b>2,different",
        "main:3,main:4,same",
    ]


def test_a_split_through_a_sharded_worker(page, service):
    worker = service.start(PEOPLE, "service.shards=2", "service.repair_shards=2", "sla.run_changes=2").ready()
    service.apply(RECORDS)
    search_open_and_part(page, url := f"http://127.0.0.1:{worker.port}")
    assert len({entity for _, entity in service.client.memberships()}) == 4
    assert call(f"{url}/v1/judgements", {"records": ["1", "<b>2"], "verdict": "same"})[0] == 409
    assert call(f"{url}/v1/search", {"colour": "red"})[0] == 400
    until(lambda: json.loads(call(f"{url}/v1/status")[1])["backlog"] == 0)
    page.get_by_role("link", name="Service levels").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    assert "judged to be different" in onefold("explain", "1", "<b>2", *service.options)


def test_other_origins_and_those_without_the_token_change_nothing(state):
    judgement = {"records": ["3", "4"], "verdict": "same"}
    with served(state) as url:
        for status, headers in [
            (403, {"Origin": "http://other.example"}),
            (403, {"Origin": "http://127.0.0.1:1"}),
            (403, {"Origin": "null"}),
            (403, {"Sec_Fetch_Site": "same-site"}),
            (400, {"Content_Type": "text/plain"}),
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
    assert onefold("judge", "--from", tmp_path / "queue.csv", "--state", state) == "1 judgements\n"
    assert json.loads(onefold("explain", "3", "4", "--json", "--state", state))["reason"] == "judged-same"
    assert "two entities" in onefold("judge", "3", "4", "clear", "--state", state)


def test_results_are_utf_8_in_any_locale_and_a_bad_judgement_is_named_by_its_line(state, tmp_path):
    onefold("judge", "青松", "3", "same", "--state", state)
    assert "main:青松" in onefold(
        "judgements", "--state", state, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    (tmp_path / "pairs.csv").write_text("left,right,verdict\n1,3,same\n4,4,same\n")
    assert "line 3" in onefold("judge", "--from", tmp_path / "pairs.csv", "--state", state, fails=True)
