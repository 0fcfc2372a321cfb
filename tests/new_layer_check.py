"""Run by test_new_layer.py, in a copy of the package that has the guide's file. Its argument is the guide's example."""

import runpy
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

import gnnviz
from gnnviz.ui import opening
from gnnviz.ui.desk import Desk
from gnnviz.ui.runs import shared_pool
from gnnviz.ui.state import Visit
from tests.ui.screen import page_script, shown_on, use


def on_the_train_page():
    opening.graph = karate = gnnviz.load("karate")
    app = AppTest.from_function(page_script, args=("pages/train.py",), default_timeout=60)
    app.session_state["visit"] = visit = Visit(desk=Desk())
    visit.settings.replace({"pace": "Full speed"})
    assert "softmax" in shown_on(use(app.run(), "Transformer"), "formula")[0]["tex"]
    use(app, "Start")
    assert not app.exception
    live = visit.runs.get(karate, "transformer")
    while live.busy:
        time.sleep(0.02)
    shared_pool().close()
    assert "torch" not in sys.modules  # so a worker trained it
    return live.run


def as_stock_pyg():
    import torch
    from torch_geometric.nn import TransformerConv

    from gnnviz.models.dropout import Dropout
    from gnnviz.training.network import Network
    from gnnviz.training.recipes import from_recipe
    from tests.models.helpers import agree, awkward, dense_features, edges_of

    graph = awkward(1, columns=70)
    network = Network(graph, from_recipe(graph, "transformer", hidden=5, directed=True), torch.device("cpu"), float)
    model, edges = network.model.double(), edges_of(graph.adjacency)[0]
    first, second = (layer.stock for layer in model.layers)
    assert type(first) is TransformerConv and (first.in_channels, first.heads) == (70, 2)
    agree(model(network.whole, Dropout()).scores, second(first(dense_features(network), edges).relu(), edges), model)


def as_in_the_guide(example):
    from safetensors.torch import load_file

    from gnnviz.diagnosis.remedies import REMEDIES

    exec(example, names := {})
    run, table = names["run"], names["table"]
    assert run.metrics["test_accuracy"] > 0.8 and names["cause"] == "healthy"
    assert table.layer.tolist() == [0, 1, 2, 3] and table.rayleigh.notna().all()

    plain = gnnviz.train(run.graph, "transformer", layers=4, epochs=2).rows
    for name in REMEDIES.keys() - {"none", "no-self-loops", "mean"}:  # the last two change GCN's own averaging
        remedy = REMEDIES[name][1]
        cured = gnnviz.train(run.graph, "transformer", layers=4, epochs=2, **remedy)
        assert cured.status == "finished" and cured.rows != plain, remedy

    zipfile.ZipFile("transformer.zip").extractall("script")
    assert "gnnviz" not in Path("script/train.py").read_text("utf-8")
    script = runpy.run_path("script/train.py", run_name="__main__")
    assert script["evaluate"]("train")[0] == 1
    gnnviz.export(run, "weights", "weights.safetensors")
    script["model"].load_state_dict(load_file("weights.safetensors"))
    assert np.isclose(-script["evaluate"]("test")[1], run.metrics["test_loss"], rtol=1e-3)
    gnnviz.save(run, "transformer.gnnviz")
    assert gnnviz.restore("transformer.gnnviz").runs[0].metrics == run.metrics


if __name__ == "__main__":
    assert Path(gnnviz.__file__).is_relative_to(Path.cwd())
    live = on_the_train_page()
    assert live.status == "finished" and live.rows == gnnviz.train(live.graph, **vars(live.spec)).rows
    as_stock_pyg()
    as_in_the_guide(sys.argv[1])
