"""docs/new-layer.md, followed to the letter."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import gnnviz
from gnnviz.models.catalogue import MODELS, added
from tests.browser.harness import ROOT

GUIDE = (ROOT / "docs" / "new-layer.md").read_text(encoding="utf-8")
FILE, EXAMPLE = re.findall(r"```py\n(.*?)```", GUIDE, re.DOTALL)


def test_one_short_file_adds_a_model_to_the_library_and_the_app(tmp_path, monkeypatch):
    assert len(FILE.splitlines()) < 40
    for folder in ("gnnviz", "pages", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / re.search(r"Save this as `(.*?)`", GUIDE)[1]).write_text(FILE, encoding="utf-8")
    command = [sys.executable, "-m", "tests.new_layer_check", EXAMPLE]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "GNNVIZ_WORKERS": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr[-4000:]

    monkeypatch.delitem(MODELS, "transformer", raising=False)
    with pytest.raises(gnnviz.InputError, match="model 'transformer', which is not installed here"):
        gnnviz.restore(tmp_path / "transformer.gnnviz")


@pytest.mark.parametrize(
    ("name", "text", "cause"), [("gcn", FILE, "already"), ("empty", "", "must set MODEL")], ids=["taken", "empty"]
)
def test_a_file_that_cannot_be_a_model_is_named(name, text, cause, tmp_path, monkeypatch):
    (tmp_path / f"{name}.py").write_text(text, encoding="utf-8")
    monkeypatch.setattr(added, "__path__", [str(tmp_path)])
    with pytest.raises(ImportError, match=cause) as refusal:
        added.added_models(MODELS)
    assert f"{name}.py" in str(refusal.value)
