"""Lesson files, and the map of the field."""

import re

import pytest

import gnnviz
from gnnviz.formats.files import File
from gnnviz.models.catalogue import MODELS
from gnnviz.training.recipes import make_spec
from gnnviz.ui.field import REGRESSION, field_panel, offers
from gnnviz.ui.lessons.reading import Setup, built_in_lessons, read_lesson
from gnnviz.ui.navigation import TITLES
from tests.browser.harness import ROOT

MANUAL = (ROOT / "docs" / "lessons.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]


def read(text):
    return read_lesson(File("mine.toml", text if isinstance(text, bytes) else text.encode()))


@pytest.mark.parametrize("text", [EXAMPLE, "\ufeff" + EXAMPLE.replace("\n", "\r\n")])
def test_the_manuals_example_is_read_and_its_test_adds_to_its_setup(text):
    (step,) = read(text).steps
    assert step.setup == Setup("matrices", "cycle", "0", {"cycle:nodes": 5})
    assert step.question.test == Setup("matrices", "cycle", "0", {"cycle:nodes": 5, "matrix": "L"})
    assert step.question.answer == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Rings"', "“Rings”", "not valid TOML.*line 1"),
        ('title = "Rings"', "", "“title” is missing"),
        ("[[step]]", "[step]", r"Begin each step with the line \[\[step\]\]"),
        ("say =", "sey =", "Step 1: “sey” is not one of: say"),
        ('"matrices"', '"../app"', "“page” must be one of graph"),
        ('"cycle"', '"/etc/passwd"', "“graph” must be one of karate"),
        ('node = "0"', "node = 0", "“node” must be text in quotes, not 0"),
        ('node = "0"', "frame = -1", "“frame” must be a whole number from 0"),
        ('node = "0"', "start = true", "“model” in “train” must be one of"),
        ('node = "0"', 'train = { model = "gcn", start = true }', "A setting in “train” must be one of"),
        ("= 5 }", "= nan }", "“cycle:nodes” must be text, a number"),
        ("= 5 }", "= 2024-01-01 }", "“cycle:nodes” must be text, a number"),
        ('answer = "2"', 'answer = "3"', "“answer” must be one of 0, 2, 5"),
        ('["0", "2", "5"]', "[0, 2]", "Each of “choices” must be text"),
        ('["0", "2", "5"]', '["2"]', "number of choices"),
        ('["0", "2", "5"]', '["2", "2"]', "Two choices are the same"),
        ("try =", "# try =", "“try” is missing"),
        ("test.settings", "test.say", "“say” is not one of: page"),
        ("about", "a." * 600 + "b", "Line 2 has more than 1,000"),
        ('"Rings"', "[\n" * 5000, "not valid TOML"),
        ("about", "#\n" * 60_000, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(gnnviz.InputError, match=f"mine.toml.*{message}"):
        read(EXAMPLE.replace(old, new))


def test_another_encoding_is_refused():
    with pytest.raises(gnnviz.InputError, match="not UTF-8"):
        read(EXAMPLE.encode("utf-16"))


def test_the_manual_lists_the_lessons_and_the_pages():
    assert re.findall(r"^\| `(\w+)` \| (.*?) \| .* \|$", MANUAL, re.MULTILINE) == [
        (name, lesson.title) for name, lesson in built_in_lessons().items()
    ]
    scripts = {path.stem for path in (ROOT / "pages").glob("[!_]*.py")}
    assert scripts == set(TITLES)
    index = (ROOT / "docs" / "app.md").read_text(encoding="utf-8")
    assert [name for name in scripts - {"home"} if f"`/{name}`" not in index] == []


def test_the_map_offers_every_model_and_each_offer_has_a_valid_setup():
    for offer in offers():
        model, task, target, training = offer
        aim = {"target": target} if task == "graph" else {}
        spec = make_spec(gnnviz.load(offer.graph), model, task=task, training=training, **aim)
        assert (spec.model, spec.task, spec.training, spec.score == "mae") == (
            model,
            task,
            training,
            target == "number",
        )
    assert {offer.model for offer in offers()} == set(MODELS)
    jobs = field_panel()["jobs"]
    places = [place for ways in jobs.values() for models in ways.values() for place in models.values()]
    assert sorted(places) == list(range(len(offers())))
    assert "gin" in jobs[REGRESSION]["Supervised"]


def test_the_baseline_that_a_lesson_quotes_without_showing_it():
    (*_, step) = built_in_lessons()["training"].steps
    graph = gnnviz.load(step.setup.graph, homophily=step.setup.settings["block-model:homophily"])
    assert "four nodes in ten" in step.say
    assert gnnviz.train(graph, "mlp").metrics["test_accuracy"] == pytest.approx(0.4, abs=0.06)
