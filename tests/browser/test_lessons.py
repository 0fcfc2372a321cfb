"""Every lesson, walked on the real pages, and the home page around them."""

# ruff: noqa: E501
import re

import pytest
from playwright.sync_api import expect

from gnnviz.ui.lessons.reading import built_in_lessons
from tests.browser.harness import ROOT, Visitor
from tests.browser.test_journeys import drag

MANUAL = (ROOT / "docs" / "smoothing.md").read_text(encoding="utf-8")
# What a claim can ask of the page. One that throws is not true yet.
READERS = """
const of = (name) => document.querySelector(`[data-panel=${name}]`).panel;
const props = (name) => of(name).props;
const says = (name, text) => of(name).element.innerText.includes(text);
const tile = (label) => [...document.querySelectorAll("dt")].find((dt) => dt.innerText === label).nextSibling.innerText;
const figure = (label) => parseFloat(tile(label).replace("−", "-"));
const curve = (name, place = 0) => props(name).figure.data[place].y;
const values = (name) => [...props(name).details[0].values];
const cell = (i, j) => { const { rows, columns, values } = props("matrix");
  return values[rows.findIndex((row, k) => row === i && columns[k] === j)] ?? 0; };
const near = (a, b) => Math.abs(a - b) < 1e-6;
const at = (name, stamp) => of(name).element.dataset.painted === String(stamp);
const spread = (name) => Math.max(...[0, 1].map((axis) => props(name).xy.filter((_, i) => i % 2 === axis))
  .map((along) => Math.max(...along) - Math.min(...along)));
const share = (node) => props("sheet").table.find((item) => item.node === node && item.symbol === "c").cells[0][0];
const heard = () => props("node").figure.data[0].text.map((row) => Number(row[0]));
const thickest = () => { const { edges, widths } = props("graph").strokes, i = widths.indexOf(Math.max(...widths));
  return String([edges[2 * i], edges[2 * i + 1]].sort()); };
const counts = () => props("tally").cards.map((card) => card.counts);
"""
# For each step, what its answer and its explanation say of the page.
CLAIMS = {
    "graphs": [
        "of('graph').board.selected === 33 && props('graph').scene.degrees.every((d, i) => i === 33 ? d === 17 : d < 17)"
        " && props('graph').scene.degrees.filter((d) => d <= 4).length > 17",
        "tile('Homophily') === '25%'",
        "tile('Nodes') === '100' && tile('Edges') === '180'",
        "says('graph', 'Graph 2: Clique') && props('graph').scene.edges.length / 2 === props('graph').scene.names.length + 2",
    ],
    "matrices": [
        "cell(0, 5) === 1 && cell(5, 0) === 1 && props('matrix').values.length === 12",
        "cell(0, 0) === 5 && [1, 2, 3, 4, 5].every((leaf) => cell(0, leaf) === -1)",
        "near(cell(1, 1), 1 / 2) && near(cell(0, 0), 1 / 6) && near(cell(0, 1), 12 ** -0.5)",
    ],
    "messages": [
        "says('knobs', '17 of 34 nodes')",
        "says('sheet', 'Node 9, layer') && share(2) === '.174' && share(33) === '.136'",
        "share(2) === '.500' && share(33) === '.500'",
    ],
    "frequencies": [
        "says('graph', 'flips along 11 of 11 edges') && props('timeline').readout === 'λ = 2'",
        "says('graph', 'flips along 1 of 33') && values('graph').every((x, i, all) => x * all[0] > 0 === i < 7)",
        "at('after', 8) && parseFloat(props('after').note.slice(15)) < parseFloat(props('before').note.slice(15)) / 4",
        r"/Averaging gives (\S+)\. Filtering by 1 − λ gives \1\./.test(of('working').element.innerText)",
    ],
    "training": [
        "30 < figure('Test accuracy') && figure('Test accuracy') < 70 && figure('Training accuracy') > figure('Test accuracy') + 20",
        "figure('Test accuracy') > 90",
        "figure('Test accuracy') < 33",
    ],
    "attention": [
        "says('node', 'Whom 2 listens') && heard().length === 11 && Math.abs(heard().reduce((sum, one) => sum + one) - 1) < 0.006 && heard().every((one) => Math.abs(one - 0.09) < 0.03)",
        "figure('Test accuracy') > 80 && !at('node', 0) && heard().every((one) => one > 0.5 / 11 && one < 2 / 11)",
        "at('verdict', 'finished') && says('gat', 'have 1.0 different') && says('gatv2', 'have 6.0 different') && says('verdict', 'GATv2 100%')",
    ],
    "inside": [
        "at('scores', 200) && figure('Neighbour accuracy') > 80",
        "at('scores', 0) && figure('Neighbour accuracy') > 65",
        "says('odds', 'Now Officer') && says('odds', 'It was Mr. Hi')",
    ],
    "power": [
        "at('first', 1) && new Set(props('first').groups).size === 2 && tile('Sum (WL, GIN)') === 'Apart at round 1'",
        "at('tally', 1) && String(counts()) === '4,4,4,4' && tile('Max') === 'Never apart' && tile('Sum (WL, GIN)') !== tile('Max')",
        "says('timeline', 'nothing changes') && String(counts().sort()) === '2,2,4,4,4,4' && tile('In truth') === 'Different graphs'",
    ],
    "smoothing": [
        "at('embedding', 3) && Math.abs(curve('probe')[0] - 0.5) < 0.1 && curve('probe')[3] > 0.95 && (window.wide = spread('embedding'))",
        "at('embedding', 32) && spread('embedding') < wide / 5 && curve('energy')[32] < curve('energy')[0] / 100 && curve('probe')[32] < curve('probe')[0]",
        "at('graphB', 32) && spread('embeddingB') > 5 * spread('embedding') && curve('energy', 1)[32] > 0.99 * curve('energy', 1)[24] && curve('probe', 1)[32] > 0.75",
    ],
    "deep": [
        "figure('Test accuracy') < 40 && figure('Training accuracy') < 50",
        "props('verdict').headline === 'Vanishing gradient'",
        "figure('Test accuracy') > 90",
    ],
}
# What the words before a question say of the page, where that is a result too.
PREMISES = {
    ("inside", 0): "figure('Neighbour accuracy') < 40",
    ("inside", 2): "says('odds', 'Predicts Mr. Hi') && says('odds', 'true class is Officer') && thickest() === '1,30'",
}


def holds(visitor, claim):
    visitor.page.wait_for_function(f"() => {{ {READERS} try {{ return {claim}; }} catch {{}} }}", polling=50)


@pytest.fixture(scope="module")
def learner(browser, server):
    """One tab for all the lessons, so each also starts from what the others left behind."""
    (visitor := Visitor(browser, server)).open("")
    yield visitor
    visitor.page.close()


@pytest.mark.parametrize("name", built_in_lessons())
def test_a_lesson_shows_what_it_claims(learner, server, name):
    lesson, card = built_in_lessons()[name], learner.page.get_by_role("region", name="Lesson")
    if card.count():  # after a lesson that failed
        learner.open("")
    learner.panel("lessons").get_by_role("button", name=lesson.title).click()
    for index, (step, claim) in enumerate(zip(lesson.steps, CLAIMS[name], strict=True)):
        question = step.question
        holds(learner, PREMISES.get((name, index), "true"))
        card.get_by_role("button", name=question.choices[question.answer], exact=True).click()
        expect(card).to_contain_text(question.how_to_try)
        assert not learner.page.locator(".notice").count()
        assert card.evaluate("(card) => [...card.children].every((part) => part.scrollHeight <= part.clientHeight)")
        card.get_by_role("button", name="Show me").click()
        expect(card).to_contain_text(f"Right. {question.because}")
        holds(learner, claim)
        assert not learner.page.locator(".notice").count()
        assert card.evaluate("(card) => card.firstChild.scrollHeight <= card.firstChild.clientHeight")
        card.get_by_role("button", name=re.compile("^(Next|Finish)$")).click()
        expect(learner.page.get_by_text(question.because)).to_have_count(0)
    expect(learner.page.get_by_role("button", name=f"{lesson.title} (finished)")).to_be_visible()
    assert not learner.faults and "Traceback" not in server.log


def test_a_rerun_that_the_board_asks_for_never_costs_a_click(learner):
    """Such as when a run ends. Unless it waits its turn, it cuts the click's callback short or undoes its page switch."""
    card = learner.page.get_by_role("region", name="Lesson")
    for delay_ms in (1, 12):
        learner.open("", lesson="matrices", step=3)
        card.locator(".choices button").first.click()
        learner.press("Show me")
        expect(card).to_contain_text("Finish")
        learner.painted("matrix")
        card.evaluate(
            """(card, delay) => { const { board } = document.querySelector(".panel").panel;
            card.querySelector(".primary").click(); setTimeout(() => board.report("signal", "ended"), delay); }""",
            delay_ms,
        )
        learner.painted("lessons")
        expect(card).to_have_count(0)


def test_a_teacher_prepares_a_link_and_presents_over_smoothing_in_another_browser(visitor, browser, server):
    visitor.page.goto(server.url + re.search(r"`(/\?lesson=smoothing&step=3)`", MANUAL)[1])
    visitor.painted("graphB", 0)
    visitor.page.get_by_role("slider", name="Layer", exact=True).fill("24")
    visitor.press("Embedding", "tab")
    visitor.press("Save and share")
    visitor.press("Link", "tab")
    visitor.page.get_by_text("Open it in presentation mode").click()
    link = visitor.page.get_by_role("dialog").locator("code")
    expect(link).to_contain_text("present=1&frame=24&tab=Embedding")
    hall = Visitor(browser, server, color_scheme="dark")
    hall.page.goto(link.inner_text())
    hall.painted("embeddingB", 24)
    expect(hall.page.get_by_test_id("stSidebar")).to_be_hidden()
    holds(
        hall,
        "spread('embedding') < spread('embeddingB') / 100 && curve('probe')[32] < 0.45 && curve('probe', 1)[32] > 0.75",
    )
    board = hall.page.locator(".board").bounding_box()
    assert board["y"] + board["height"] <= 768 and board["x"] + board["width"] <= 1366
    for name in ("energy", "rank", "probe"):
        assert hall.panel(name).locator(".nsewdrag").bounding_box()["height"] > 80
        expect(hall.panel(name).locator(".ytitle")).to_be_visible()
    hall.press("Next")
    hall.painted("embeddingB", 25)
    hall.page.keyboard.press("Escape")
    expect(hall.page.get_by_test_id("stSidebar")).to_be_visible()
    hall.painted("embeddingB", 25)
    hall.page.close()
    assert not hall.faults


def test_the_home_page_moves_and_its_map_trains(visitor):
    visitor.open("")
    visitor.painted("graph", 2)
    visitor.choose("Graph", "Star")
    visitor.page.wait_for_url(re.compile("home=1"))
    visitor.page.reload()
    expect(visitor.page.get_by_role("button", name="Train GAE")).to_be_disabled()
    visitor.press("Predict links")
    visitor.press("Train GAE")
    expect(visitor.page.get_by_role("heading", name="Train GAE")).to_be_visible()
    holds(visitor, "figure('Validation AUC') > 0.6 && props('graph').scene.names.length === 300")
    visitor.press("Stop")
    visitor.open("", graph="Grid")
    expect(visitor.tile("Edges")).to_have_text("180")


def test_a_teachers_lesson_stays_text_survives_a_reload_and_gives_the_settings_back(visitor):
    hostile, card = "**b** $x$ <b id=x>:red[r]</b>", visitor.page.get_by_role("region", name="Lesson")
    visitor.open("matrices", graph="Star", matrix="L")
    visitor.press("Save and share")
    visitor.press("Lesson", "tab")
    text = visitor.download("Download lesson.toml").read_text()
    visitor.page.keyboard.press("Escape")
    visitor.choose("Graph", "Grid")
    holds(visitor, "props('matrix').names.length === 100")
    visitor.go("Home")
    visitor.page.get_by_text("For teachers").click()

    def upload(content):
        file = {"name": "mine.toml", "mimeType": "", "buffer": content.encode()}
        visitor.page.locator("input[type=file]").set_input_files(file)

    upload(text.replace('answer = "That"', f'answer = "{hostile}"'))
    expect(visitor.page.locator(".notice")).to_contain_text(
        f"Step 1: “answer” must be one of This, That, not '{hostile}"
    )
    upload(re.sub("My lesson|This|What the learner sees.", hostile, text) + "colour = 1\n")
    expect(visitor.page.locator(".notice")).to_contain_text("sets “colour”, but the page has no such control")
    visitor.page.reload()
    holds(visitor, "cell(0, 0) === 8")
    assert card.inner_text().count(hostile) == 3 and not visitor.page.locator("#x").count()
    visitor.press(hostile)
    visitor.press("Show me")
    expect(card).to_contain_text("Not quite. Why it happens.")
    visitor.press("Leave the lesson")
    holds(visitor, "props('matrix').names.length === 100")


def test_presenting_enlarges_the_board_and_a_drawn_pair_is_judged_as_it_changes(visitor):
    visitor.open("power")
    visitor.choose("Pair", "Hexagon and two triangles")
    holds(visitor, "says('first', 'Hexagon')")
    visitor.press("Draw two graphs")
    holds(visitor, "says('first', 'Left side') && says('verdicts', 'defeats GIN')")
    size = visitor.tile("Max").bounding_box()["height"]
    visitor.press("Present")
    expect(visitor.page.get_by_test_id("stSidebar")).to_be_hidden()
    holds(visitor, "of('first').top.width > 1.2 * of('first').top.clientWidth")  # drawn sharp at the new size
    board = visitor.page.locator(".board").bounding_box()
    assert visitor.tile("Max").bounding_box()["height"] == pytest.approx(1.25 * size, 0.02)
    assert board["y"] + board["height"] <= 768 and 1250 < board["x"] + board["width"] <= 1366
    canvas = visitor.panel("editor").locator("canvas").bounding_box()
    at = visitor.read("editor", "panel.sketch().at")
    drag(visitor, *((canvas["x"] + 1.25 * at[2 * node], canvas["y"] + 1.25 * at[2 * node + 1]) for node in (0, 3)))
    holds(visitor, "says('first', '7 edges') && tile('Sum (WL, GIN)') === 'Apart at round 1'")
    visitor.page.keyboard.press("Escape")
    expect(visitor.page.get_by_test_id("stSidebar")).to_be_visible()
