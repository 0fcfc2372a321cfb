import re
from pathlib import Path

import pandas as pd
import pytest

import gnnviz
from tests.browser.harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These pages' examples print a score first.
SCORED = {"README", "python", "smoothing", "diagnosis", "own-model", "saving", "models", "training"}


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def write_the_readers_files():
    """Those that formats.md supposes."""
    Path("edges.csv").write_text("source,target\nAda,Bo\nBo,Cy\n")
    Path("nodes.csv").write_text("id,group\nAda,red\nBo,red\nCy,blue\n")
    for name, triple in (("train", "Ada\tknows\tBo"), ("valid", "Bo\tlikes\tCy"), ("test", "Cy\tknows\tAda")):
        Path(f"{name}.txt").write_text(f"{triple}\n")
    flights = pd.DataFrame({"origin": ["LHR", "CDG"], "goal": ["CDG", "FCO"], "seats": [180, 150]})
    flights.to_excel("flights.xlsx", index=False)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.stem == "formats":
        write_the_readers_files()
    names = {"gnnviz": gnnviz} if page.stem == "formats" else {}  # whose example is an excerpt
    for example in examples(page):
        exec(example, names)
    assert page.stem not in SCORED or 0.7 < float(capsys.readouterr().out.split()[0]) <= 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}, path


def test_the_reference_names_every_public_function_and_member():
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    members = {name for kind in (gnnviz.Graph, gnnviz.Run) for name in dir(kind) if not name.startswith("_")}
    for name in ({*gnnviz.__all__} | members) - {"absorb", "fail", "fail_for_memory"}:  # those are the engine's
        assert re.search(rf"`(\w+\.)?{name}[`(]", text), name
