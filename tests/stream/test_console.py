"""The console in a real browser."""

import json
import os
import re
import shutil
import signal
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from onefold import Judge, Upsert, learn
from onefold.clustering.evaluation.people import people
from tests.support.broker import ROOT, until
from tests.support.console import ADA, RECORDS, SCRIPT, call, served, stored
from tests.support.faults import PEOPLE
from tests.support.histories import CLIQUES, learned, tangle

pytestmark = pytest.mark.slow

# Three more doubtful pairs, and two entities of three that are one person.
PAIRS = [
    Upsert(f"{surname}{n}", {"given_name": given, "surname": surname, "born": born, "phone": phone})
    for surname, phone in (("Marsh", "0113 496 0002"), ("Quill", "0121 496 0733"), ("Yates", "0161 496 0854"))
    for n, (given, born) in enumerate((("Tom", "1970-01-02"), ("Tim", "1970-11-28")))
]
HALVES = [
    Upsert(
        f"{surname}{n}",
        {"given_name": "Una", "surname": surname, "born": born, "email": email, "city": f"c{n}"},
    )
    for surname, born, email in (
        ("Vane", "1991-05-06", "una@example.net"),
        ("Holt", "1962-09-30", "uh@post.example"),
    )
    for n in range(3)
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
    assert page.title().endswith(" · Onefold")
    page.close()
    assert not faults
    assert all(url.startswith("http://127.0.0.1:") for url in asked)


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def decisions(url):
    found = json.loads(call(f"{url}/v1/decisions")[1])["decisions"]
    return [(each["verdict"], *(record[5:] for record in each["records"])) for each in found]


def settled(page, text):
    """The latest decision has this result, and the page has been loaded again since."""
    expect(page.locator("#tray > ul > li").last).to_contain_text(text)
    expect(page.locator("#tray")).not_to_contain_text("Sending")


@contextmanager
def failing(page, pattern):
    page.route(re.compile(pattern), lambda route: route.abort())
    yield
    page.unroute_all()


def find_compare_join_and_take_out(page, url):
    page.goto(url)
    expect(page.locator(".listed").first).to_contain_text("Una Vane3 records")
    page.get_by_placeholder("Your name").fill("Ann")
    for text in ("una vnae", "uh@post"):
        page.get_by_role("searchbox").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".result mark").last).to_contain_text(
            "Vane" if "vnae" in text else "uh@post.example"
        )
        expect(page.get_by_role("heading", name="1 entity")).to_be_visible()
        button(page, re.compile("^Compare main")).click()
    expect(page).to_have_title("Una Vane and Una Holt · Onefold")
    assert "left=main%3AVane0&right=main%3AHolt0" in page.url
    merged = {page.locator(".notes a").nth(at).inner_text() for at in (0, 1)}
    button(page, "Join these entities (3 + 3)").dblclick()
    settled(page, "All are in an entity of 6 records")
    expect(page.locator(".lead")).to_contain_text("One entity")

    (gone,) = merged - {page.locator(".notes a").first.inner_text()}
    page.goto(f"{url}/#/entity?id={gone}")
    expect(page.locator(".notice")).to_contain_text(f"{gone} was merged into this one")
    page.locator(".records").get_by_role("button", name="Take out main:Vane1").click()
    settled(page, "It contradicts these earlier decisions")
    expect(page.locator("#tray .decisions")).to_contain_text("Ann")
    page.locator("#tray").get_by_role("button", name=re.compile("^Clear")).click()
    settled(page, "Done")

    page.goto(f"{url}/#/entity?record=Vane1")
    expect(page.get_by_role("heading", name="The record main:Vane1")).to_be_visible()
    expect(page).to_have_title("Una Vane · Onefold")
    button(page, "Take this record out").click()
    settled(page, "It is now alone")
    expect(page.get_by_role("row", name="split from")).to_contain_text("Judged different")
    assert decisions(url) == [("take-out", "Vane1", "Vane0", "Vane2")]
    button(page, "Undo").click()
    expect(page.locator(".title")).to_contain_text("3 records")
    assert decisions(url) == []


def work_the_queue(page, url):
    def on_screen():
        expect(button(page, "Same")).to_have_attribute("aria-disabled", "false")
        return tuple(sorted(name[5:] for name in page.locator(".sides th a").all_inner_texts()))

    def answered(count):
        expect(page.locator("main")).to_contain_text(f"{count} of 4 answered")

    page.goto(f"{url}/#/review")
    first = on_screen()
    with failing(page, "v1/explain"):
        page.keyboard.press("j")
        expect(page.get_by_role("alert")).to_contain_text("Trying again")
        page.keyboard.press("s")
    second = on_screen()
    button(page, "Different").click(click_count=2, delay=400)
    answered(1)
    third = on_screen()
    assert len({first, second, third}) == 3
    assert decisions(url) == [("different", *second)]

    page.reload()
    assert on_screen() == third
    page.keyboard.press("k")
    expect(page.locator(".lead")).to_contain_text("judged to be different")
    page.keyboard.press("s")
    settled(page, "They are in an entity of 2 records")
    assert (on_screen(), decisions(url)) == (third, [("same", *second)])
    page.keyboard.press("u")
    expect(page.locator(".lead")).to_contain_text("judged to be different")
    assert (on_screen(), decisions(url)) == (second, [("different", *second)])

    page.keyboard.press("j")
    assert on_screen() == third
    with failing(page, "v1/judgements"):
        page.keyboard.press("s")
        expect(page.locator("#tray")).to_contain_text("Not confirmed")
        page.keyboard.press("d")
    answered(2)
    assert decisions(url) == [("same", *third), ("different", *second)]
    page.keyboard.press("j")
    expect(page.locator("main")).to_contain_text("That is the end of the queue")


def test_on_a_store(page, tmp_path):
    with served(stored(tmp_path, RECORDS + PAIRS + HALVES)) as url:
        find_compare_join_and_take_out(page, url)
        work_the_queue(page, url)

        page.goto(f"{url}/#/judgements")
        expect(page.locator("tbody tr").first).to_contain_text(
            re.compile(r"Same.*T.m .*20\d\d.*Ann", re.DOTALL)
        )
        button(page, re.compile("^Clear")).first.click(click_count=2, delay=400)
        expect(page.locator("tbody tr")).to_have_count(1)
        ((_, left, right),) = decisions(url)
        page.get_by_role("searchbox").fill("nobody")
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text("No judgement has those words")

        # Another steward changes the verdict between ours and our Undo.
        page.goto(f"{url}/#/pair?left=1&right=3")
        button(page, "Different").click()
        settled(page, "Done")
        for verdict in ("clear", "different"):
            call(f"{url}/v1/judgements", {"records": ["1", "3"], "verdict": verdict, "by": "Bob"})
        button(page, "Undo").click()
        settled(page, "Another decision on them still stands")
        assert decisions(url) == [("different", "1", "3"), ("different", left, right)]
        expect(page.locator("main .decisions")).to_contain_text("Bob")

        # And withdraws his own before our Clear, which then has nothing to bring back.
        call(f"{url}/v1/judgements", {"records": ["1", "3"], "verdict": "clear"})
        page.locator("main").get_by_role("button", name=re.compile("^Clear")).click()
        settled(page, "That was so already")
        expect(button(page, "Undo")).to_have_count(0)
        page.goto(f"{url}/#/review")
        expect(page.locator("main")).to_contain_text("1 of 4 answered")

        page.goto(f"{url}/#/pair?left=1&right=nobody")
        expect(page.locator("main")).to_contain_text("There is no record main:nobody")
        expect(page.locator("main button")).to_have_count(0)

        page.goto(f"{url}/#/entity?record={quote('<b>2')}")
        expect(page.locator(".records")).to_contain_text(SCRIPT)
        expect(button(page, "Different")).to_be_visible()
        with failing(page, "v1/explain"):
            page.goto(f"{page.url}&left=3&right=4")
            expect(page.get_by_role("alert")).to_be_visible()
            expect(button(page, "Different")).to_have_count(0)
        expect(page.locator(".sides")).to_contain_text("Okafor")


def test_what_it_shows_at_both_sizes_and_to_a_keyboard(page, tmp_path):
    swapped = ADA | {"given_name": "Byrne", "surname": "Ada", "born": "14/03/1985"}
    records = [
        *(Upsert(id, fields) for id, fields, _ in people(300, seed=3)),
        *(Upsert(f"ada{n:02}", ADA | {"note": "x" * 300}) for n in range(90)),
        Upsert("swapped", swapped, "shop"),
        *(Judge((str(n), "gone"), "different") for n in range(50)),
    ]
    with served(stored(tmp_path, records, learned())) as url:
        pages = {
            "": "The source “shop” is new to the model",
            "?q=example": "Show more",
            "entity?record=ada85": "1 to 40 of 91",
            "pair?left=ada00&right=shop:swapped": "are swapped",
            "review": "Are these the same?",
            "judgements": "(no such record)",
            "levels": "Only the service has runs",
        }
        for width, scheme in ((1280, "light"), (390, "dark")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            for address, text in pages.items():
                page.goto(f"{url}/#/{address}")
                expect(page.locator("main")).to_contain_text(text)
                assert_accessible(page)

        page.goto(f"{url}/#/pair?left=ada00&right=shop:swapped")
        expect(page.locator(".lead")).to_contain_text(re.compile(r"They match, mainly on .* over 99.9%"))
        expect(page.get_by_role("row", name="born")).to_contain_text("14/03/1985")
        assert not re.search(r"\(prior\)|\(text\)|block|19850314", page.locator("main").text_content())
        page.goto(f"{url}/#/judgements")
        expect(page.locator("tbody tr")).to_have_count(50)
        expect(button(page, "Show more")).to_have_count(0)

        page.goto(f"{url}/#/")
        tab_to(page, "Search", "input")
        page.keyboard.type("ada byrne\n")
        tab_to(page, "Ada Byrne", "a")
        for link, shown in (
            ("Ada Byrne", "1 to 40"),
            ("Next", "41 to 80"),
            ("Next", "81 to 91"),
            ("Previous", "41 to 80"),
        ):
            tab_to(page, link, "a")
            page.keyboard.press("Enter")
            expect(page.locator(".paging")).to_contain_text(shown)
        tab_to(page, "Take out main:ada40", "button")
        page.keyboard.press("Enter")
        settled(page, "It is now alone")
        assert_accessible(page)


def test_it_names_the_records_that_outvoted_a_match(page, tmp_path):
    records = [Upsert(str(id), {"name": name}) for id, name in enumerate(CLIQUES, start=1)]
    with served(stored(tmp_path, records, tangle("repair.no_edge_cost=0.5"))) as url:
        page.goto(f"{url}/#/pair?left=1&right=2")
        expect(page.locator(".lead")).to_contain_text("They match, but are outvoted")
        first = page.locator(".notes li", has_text="Outvoted by").get_by_role("link").first
        record = first.inner_text()
        assert record not in ("main:1", "main:2")
        first.click()
        expect(page.get_by_role("heading", name=f"The record {record}")).to_be_visible()


def test_one_surname_does_not_hide_two_given_names(page, tmp_path):
    couple = [
        Upsert(name, {"name": f"{name} Duarte", "phone": "020 7946 0111"}) for name in ("Ines", "Paulo")
    ]
    with served(stored(tmp_path, couple, learn(couple).config)) as url:
        page.goto(url)
        expect(page.get_by_role("searchbox")).to_be_focused()
        page.goto(f"{url}/#/pair?left=Ines&right=Paulo")
        expect(page.get_by_role("row").filter(has_text="Ines Duarte")).to_contain_text("gainst")


def assert_accessible(page):
    expect(page.locator(".loading")).to_have_count(0)
    assert [(v["id"], v["nodes"][0]["html"]) for v in Axe().run(page).response["violations"]] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def tab_to(page, name, tag):
    focused = "[document.activeElement].flatMap((e) => [e.ariaLabel ?? e.textContent, e.localName])"
    expect(
        page.locator(tag, has_text=name).or_(page.locator(f'{tag}[aria-label="{name}"]')).first
    ).to_be_visible()
    for _ in range(300):
        if page.evaluate(focused) == [name, tag]:
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {name}")


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def test_on_two_sharded_workers_with_a_backlog_and_an_outage(page, service):
    settings = (
        "service.shards=2",
        "service.repair_shards=2",
        "sla.run_changes=10",
        "sla.starts=2999-01-01T00:00:00Z",
        "service.session_seconds=30",
    )
    launcher = [ROOT / "tests/support/stalling.py"]
    workers = [service.start(PEOPLE, *settings, state=f"state{n}", launcher=launcher) for n in range(2)]
    until(lambda: all(worker.ready().tasks() for worker in workers))

    def stall_or_go_on():
        for worker in workers:
            worker.process.send_signal(signal.SIGUSR1)

    stall_or_go_on()
    service.apply(RECORDS + PAIRS + HALVES)
    url, light = f"http://127.0.0.1:{workers[0].port}", page.locator("#live")
    page.goto(f"{url}/#/levels")
    expect(page.locator(".tile", has_text="In the open run")).to_contain_text("6of 10 changes")
    expect(page.locator("tbody tr")).to_have_count(1)
    service.apply([Upsert(f"more{n}", {"surname": f"{n}" * 9}) for n in range(4)])
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.locator("tbody tr").first).to_contain_text("Exempt")
    expect(page.locator(".tile", has_text="Kept")).to_contain_text("of 0 runs, with 2 more exempt")
    assert_accessible(page)
    find_compare_join_and_take_out(page, url)
    work_the_queue(page, url)

    page.goto(f"{url}/#/pair?left=1&right=3")
    expect(button(page, "Same")).to_have_attribute("aria-disabled", "false")
    stall_or_go_on()
    service.client.send(Upsert(id, fields, "late") for id, fields, _ in people(1_500, seed=1))
    button(page, "Same").click()
    settled(page, "Waiting")
    expect(light).to_contain_text("Stalled")
    stall_or_go_on()
    settled(page, "Done")
    expect(light).to_contain_text("Up to date")

    with frozen(workers[0].process):
        expect(light).to_contain_text("No answer")
    expect(light).to_contain_text("Up to date")
    with frozen(service.broker.process):
        expect(light).to_contain_text("Kafka is out of reach")
        page.goto(f"{url}/#/?q=okafor")
        expect(page.get_by_role("alert")).to_contain_text("The broker cannot be reached")
    expect(page.locator(".result").first).to_contain_text("Okafor")
    expect(light).to_contain_text("Up to date")
    assert decisions(url)[0] == ("same", "1", "3")
