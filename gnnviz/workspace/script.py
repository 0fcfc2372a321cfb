"""A run as a short script that needs only torch and PyG. No text of the user's goes into it."""

import inspect
import io
import re
import textwrap
from dataclasses import fields
from pathlib import Path

import jinja2
import numpy as np

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.training.engine import Engine
from gnnviz.training.scores import METRIC_TITLES
from gnnviz.training.spec import Spec
from gnnviz.workspace.tables import zipped

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters["indented"] = lambda text, spaces: textwrap.indent(text, " " * spaces)
# What the templates can write. Anything else is refused, so a new layer or setting is never left out unnoticed.
LAYERS = re.findall(
    r"\w+", """gcn gcnii sgc mlp spatial spectral cheb sage gin gat gatv2 ggnn graph_lstm rgcn rgat diffpool sagpool"""
)
SETTINGS = re.findall(
    r"\w+",
    """model layers hidden aggregation heads self_loops skip alpha norm jumping merge_heads output_heads order
    frequencies neighbours learn_eps bases clusters pool_ratio readout dropout_at task features scaling dropout
    weight_decay epochs lr layer_decay drop_edge hops class_weights halve_lr_every patience keep batch_size fold
    directed seed device target training pretrain_epochs optimiser focal split labels_per_class inductive
    embedding_size negatives negative_ratio temperature""",
)
# Each import, by the text that needs it.
_IMPORTS = {
    ") -> ": "from __future__ import annotations\n",
    "copy.": "import copy",
    "Path(": "from pathlib import Path\n",
    "np.": "import numpy as np\nimport torch\nimport torch.nn.functional as F",
    "roc_auc_score": "from sklearn.metrics import roc_auc_score",
    "f1_score": "from sklearn.metrics import f1_score",
    "nn.": "from torch import nn\nfrom torch_geometric import nn as pyg",
    "utils.": "from torch_geometric import utils",
}


def _layer(spec: Spec) -> str:
    return spec.entry.layer.partition(":")[0].rpartition(".")[2]


def _contrasts(spec: Spec) -> bool:
    return spec.training in ("contrastive", "fine-tune")


def why_no_script(spec: Spec) -> str | None:
    title, layer = spec.entry.title, _layer(spec)
    if spec.entry.make and (outside := inspect.getclosurevars(spec.entry.make).globals):
        return f"The function that makes {title}'s layer must import or define {min(outside)} inside its body."
    if layer not in LAYERS and not spec.entry.make:
        return f"PyG has no {title}, and it is too long to write out in a short script."
    for field in fields(spec):
        if field.name not in SETTINGS and getattr(spec, field.name) != field.default:
            return f"A script cannot yet follow the setting {field.name}."
    if spec.dropout_at == "after" and spec.dropout and layer != "gcn" and not spec.entry.attends:
        return f"PyG's {title} layer has no place for dropout after its transform. Let dropout act before it."
    return None


def script_bundle(graph: Graph, spec: Spec, engine: Engine) -> bytes:
    """A zip of train.py and data.npz, which holds the features, edges and split exactly as the run had them."""
    if reason := why_no_script(spec):
        raise InputError(f"This run cannot be exported as a script. {reason}")
    arrays, facts = engine.inspect(graph, spec, None, "answer", "gnnviz.training.questions.script:ingredients")
    typed = {name: one.astype(np.float32 if one.dtype.kind == "f" else np.int64) for name, one in arrays.items()}
    np.savez(data := io.BytesIO(), **typed)
    drops = bool(spec.dropout) and spec.task != "graph"  # a classifier of graphs drops out at the readout alone
    facts |= {
        "spec": spec,
        "entry": spec.entry,
        "layer": _layer(spec),
        "maker": spec.entry.make and inspect.getsource(spec.entry.make),
        "attr": "kinds" if spec.entry.relational else "weights",
        "score_name": METRIC_TITLES.get(facts["selection_metric"], "MAE"),
        "drops": drops,
        "drops_messages": drops and (spec.entry.attends or spec.dropout_at == "after"),
        "contrasts": _contrasts(spec),
        # GRACE's encoder ends in its activation.
        "finish": f"F.{spec.entry.activation}({{}})"
        if _contrasts(spec) and spec.embeds and spec.entry.activation
        else "{}",
        "keeps_embedding": _contrasts(spec) and not spec.embeds,
        # The views of a graph lose nodes, and nothing else.
        "exact_views": _contrasts(spec) and spec.task == "graph" and (spec.drop_edge or spec.samples),
        "walks": "walk_index" in arrays,
    }
    body = re.sub(r"\n{4,}", "\n\n\n", _TEMPLATES.get_template("train.py.jinja").render(vars(spec) | facts))
    imports = "\n".join(line for need, line in _IMPORTS.items() if need in body)
    heading = f'"""{spec.entry.title} in plain PyTorch Geometric. It reads data.npz, which lies beside it."""'
    return zipped({"train.py": f"{heading}\n\n{imports}\n\n{body}".encode(), "data.npz": data.getvalue()})
