import re

import numpy as np
import pytest
from playwright.sync_api import expect

import gnnviz
from gnnviz.graphs.builtin import BUILT_IN
from gnnviz.training.fitting import LIMIT
from gnnviz.training.memory import memory_needed
from gnnviz.training.recipes import make_spec
from gnnviz.training.runtime import make_trainer
from tests.browser.harness import serve

BLOCKS = gnnviz.load("block-model")


@pytest.fixture(scope="module")
def server():
    room = 0.9 * memory_needed(BLOCKS, make_spec(BLOCKS, "gat")).peak
    with serve(GNNVIZ_DATA="", **{LIMIT: str(room / 1e9)}) as server:
        yield server


def test_from_a_run_that_will_not_fit_to_its_batches_on_the_graph(visitor):
    visitor.open("train", graph=BUILT_IN["block-model"].title)
    visitor.press("GAT", "radio")
    expect(visitor.page.get_by_role("alert")).to_contain_text("This run will not fit")
    visitor.press("Train with neighbour sampling")
    expect(visitor.tile("Validation accuracy")).to_contain_text("%")
    visitor.press("Stop")
    visitor.painted("status", "stopped")
    expect(visitor.panel("versus")).to_contain_text("Full-batch training would not fit here.")
    expect(visitor.panel("versus")).to_contain_text(f"Test accuracy{visitor.tile('Test accuracy').first.inner_text()}")

    note, faint = visitor.read("batch", "[panel.props.note, Array.from(panel.props.faint)]")
    number, epoch = map(int, re.match(r"Batch (\d) of 4 in epoch (\d+):", note).groups())
    sampler = make_trainer(BLOCKS, make_spec(BLOCKS, "gat", sampler="neighbours")).task.sampler
    assert np.array_equal(np.flatnonzero(np.array(faint) == 0), sampler.draw(epoch, number - 1).nodes)
