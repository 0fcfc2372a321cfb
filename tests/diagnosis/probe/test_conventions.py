"""Operators, outputs, masks and optional arguments in the forms that PyG allows."""

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch_geometric import nn as pyg
from torch_geometric import transforms
from torch_geometric.data import Data
from torch_geometric.loader import NodeLoader, RandomNodeLoader
from torch_geometric.sampler import BaseSampler, SamplerOutput
from torch_geometric.utils import to_undirected

import gnnviz
from gnnviz.workspace.tables import embedding_table
from tests.diagnosis.user_models import FEATURE_COUNT, Classifier, build_data, build_loop

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")


class Repeated(nn.Module):
    def __init__(self, conv, *names):
        super().__init__()
        self.conv, self.names = conv.double(), names

    def forward(self, data):
        x = data.x
        for _ in range(2):
            x = self.conv(x, *(data[name] for name in self.names))
        return x


def build_weighted_data(seed):
    generator = torch.Generator().manual_seed(seed)
    edges = torch.tensor(list(nx.connected_watts_strogatz_graph(20, 4, 0.5, seed=seed).edges)).T
    edges, weights = to_undirected(edges, torch.rand(edges.shape[1], generator=generator).double() * 5 + 0.2)
    return Data(torch.rand(20, 4, generator=generator).double(), edges, edge_weight=weights, strength=weights.square())


def repeat_edges(data):
    return Data(data.x, torch.cat([data.edge_index, data.edge_index[:, (data.edge_index < 8).all(dim=0)]], dim=1))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("options", "transform", "names"),
    [
        ({}, None, ["edge_index"]),
        ({}, None, ["edge_index", "strength"]),
        ({"add_self_loops": False}, None, ["edge_index", "edge_weight"]),
        ({"improved": True}, None, ["edge_index", "edge_weight"]),
        ({"flow": "target_to_source"}, None, ["edge_index", "edge_weight"]),
        ({"normalize": False}, transforms.GCNNorm(), ["edge_index", "edge_weight"]),
        ({}, transforms.ToSparseTensor(), ["adj_t"]),
        ({}, repeat_edges, ["edge_index"]),
    ],
)
def test_the_energy_uses_the_matrix_that_the_layer_applies(options, transform, names, seed):
    data = transform(build_weighted_data(seed)) if transform else build_weighted_data(seed)
    identity = pyg.GCNConv(20, 20, bias=False, **options).double()
    identity.lin.weight.data = torch.eye(20).double()
    laplacian = np.eye(20) - identity(torch.eye(20).double(), *(data[name] for name in names)).detach().numpy()
    run = gnnviz.probe(Repeated(pyg.GCNConv(4, 4, **options), *names), data)
    expected = [np.trace(x.T @ laplacian @ x) for x in run.states]
    assert run.operator == "symmetric" and gnnviz.smoothing(run).dirichlet.tolist() == pytest.approx(expected, 1e-6)


def test_each_state_is_measured_by_its_own_layer_or_not_at_all():
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = pyg.SAGEConv(4, 4), pyg.GINEConv(nn.Linear(4, 4), edge_dim=1)

        def forward(self, data):
            return self.second(self.first(data.x, data.edge_index), data.edge_index, data.strength[:, None])

    run = gnnviz.probe(Mixed().double(), data := build_weighted_data(0))
    table, (sources, targets) = gnnviz.smoothing(run), data.edge_index.numpy()
    assert table.dirichlet[1] == pytest.approx(np.sum((run.states[1][sources] - run.states[1][targets]) ** 2) / 2)
    assert np.isnan(table.rayleigh[2]) and "GINEConv" in table.attrs["undefined"]["rayleigh"]


def test_attention_against_the_flow_sums_to_one_for_each_receiver():
    data = Data(torch.rand(4, 3), torch.tensor([[0, 0, 0, 1], [1, 2, 3, 2]]))
    attention = gnnviz.probe(pyg.GATConv(3, 2, flow="target_to_source"), data).attention(0)
    assert attention.groupby("target").weight.sum().tolist() == pytest.approx([1] * 4)
    assert set(attention.query("target == '0'").source) == {"0", "1", "2", "3"}


def test_layers_called_through_forward_and_kept_in_a_plain_list_are_found():
    class Unregistered(nn.Module):
        def __init__(self):
            super().__init__()
            self.convs = [pyg.GCNConv(4, 4).double() for _ in range(3)]

        def forward(self, x, edge_index):
            return self.convs[2](self.convs[1].forward(self.convs[0](x, edge_index), edge_index), edge_index)

    assert gnnviz.probe(Unregistered(), build_weighted_data(0)).layers == 3


@pytest.fixture(scope="module")
def trained():
    data, model = build_data((120, 120)), Classifier(outputs=2)
    build_loop()(model, data)
    logits = model.eval()(data.x, data.edge_index)[data.val_mask]
    accuracy = (logits.argmax(dim=1) == data.y[data.val_mask]).double().mean().item()
    return model, data, (functional.cross_entropy(logits, data.y[data.val_mask]).item(), accuracy)


OUTPUTS = {
    "log-probabilities": lambda z: z.log_softmax(dim=1),
    "probabilities": lambda z: z.softmax(dim=1),
    "one logit": lambda z: z[:, 1:] - z[:, :1],
    "one flat logit": lambda z: z[:, 1] - z[:, 0],
    "one probability": lambda z: (z[:, 1] - z[:, 0]).sigmoid(),
    "embedding first": lambda z: (z.repeat(1, 4), z),
    "narrower embedding": lambda z: {"embedding": z[:, :1] * 0, "scores": z},
    "spare column": lambda z: functional.pad(z, (0, 1), value=-1e9),
}
LABELS = {
    "one-hot": lambda data: {"y": functional.one_hot(data.y).float()},
    "column": lambda data: {"y": data.y[:, None]},
    "signs": lambda data: {"y": 2 * data.y - 1},
    "NaN outside": lambda data: {"y": data.y.float().where(~data.test_mask, np.nan), "test_mask": None},
    "out of range outside": lambda data: {"y": data.y.where(~data.test_mask, 7), "test_mask": None},
    "index masks": lambda data: {name: data[name].nonzero()[:, 0] for name in ("train_mask", "val_mask")},
}


@pytest.mark.parametrize("form", [*OUTPUTS, *LABELS])
def test_every_form_of_outputs_and_labels_gives_the_same_metrics(trained, form):
    model, data, expected = trained
    data, convert = (
        Data(**data.to_dict() | (LABELS[form](data) if form in LABELS else {})),
        OUTPUTS.get(form, lambda z: z),
    )
    run = gnnviz.probe(model, data, forward=lambda model, data: convert(model(data.x, data.edge_index)))
    assert (run.metrics["validation_loss"], run.metrics["validation_accuracy"]) == pytest.approx(expected, 1e-3)


def test_multi_label_targets_with_gaps_are_scored_where_they_are_known():
    data, model = build_data(), Classifier().eval()
    data.y = (data.x[:, :3] > 0).float().where(torch.rand(360, 3) > 0.4, np.nan)
    logits, labels = model(data.x, data.edge_index)[data.val_mask].detach(), data.y[data.val_mask]
    columns = zip(labels.T, logits.T, labels.T.isfinite(), strict=True)
    expected = np.mean([roc_auc_score(true[known], scores[known]) for true, scores, known in columns])
    assert gnnviz.probe(model, data).metrics["validation_auc"] == pytest.approx(expected)


def test_a_mask_of_several_columns_needs_split_index(trained):
    model, data, expected = trained
    data = data.clone()
    data.val_mask = torch.stack([data.test_mask, data.val_mask], dim=1)
    for options, words in (({}, r"\(240, 2\); pass split_index=0..1"), ({"split_index": 2}, "from 0 to 1")):
        with pytest.raises(gnnviz.InputError, match=words):
            gnnviz.probe(model, data, **options)
    assert gnnviz.probe(model, data, split_index=1).metrics["validation_loss"] == pytest.approx(expected[0], 1e-3)


def test_loaders_that_sample_one_graph_are_scored_on_the_whole_graph(trained):
    class SeedSampler(BaseSampler):
        def sample_from_nodes(self, index):
            return SamplerOutput(index.node, index.node[:0], index.node[:0], None, metadata=(index.input_id, None))

        sample_from_edges = None

    model, data, expected = trained
    bare, masks = Data(data.x, data.edge_index, y=data.y), {"train": data.train_mask, "val": data.val_mask}
    by_seeds = {part: NodeLoader(bare, SeedSampler(), mask, batch_size=16) for part, mask in masks.items()}
    for loaders in (by_seeds, {"train": RandomNodeLoader(data, 3), "validation": data}):
        run = gnnviz.probe(model, loaders)
        assert run.graph.num_nodes == 240 and run.metrics["validation_loss"] == pytest.approx(expected[0], 1e-3)


@pytest.mark.parametrize("passes_train", [False, True])
@pytest.mark.parametrize("uses_weights", [False, True])
def test_edge_weight_is_passed_only_if_training_did(uses_weights, passes_train):
    def predict(model, data):
        return model(data.x, data.edge_index, data.edge_weight if uses_weights else None)

    def train(model, data):
        optimizer = torch.optim.Adam(model.parameters(), 0.02, weight_decay=5e-4)
        for _ in range(150):
            optimizer.zero_grad()
            functional.cross_entropy(predict(model, data)[data.train_mask], data.y[data.train_mask]).backward()
            optimizer.step()

    data, model = build_data(), pyg.GCN(FEATURE_COUNT, 16, 2, 3)
    data.edge_weight = torch.rand(data.num_edges) ** 8 * 50 + 0.01
    train(model, data)
    run = gnnviz.probe(model, data, train=train if passes_train else None)
    assert run.states[-1] == pytest.approx(predict(model, data).detach().numpy(), abs=1e-4)


def test_an_optional_argument_that_cannot_be_told_asks_for_forward():
    data, model = build_data(), pyg.GCN(FEATURE_COUNT, 16, 2, 3)
    build_loop()(model, data)
    data.edge_weight = 1 + 0.05 * torch.rand(data.num_edges)
    with pytest.raises(gnnviz.InputError, match=r"edge_weight.*forward="):
        gnnviz.probe(model, data)


def test_the_exported_embedding_is_what_the_classifier_reads():
    data, model, seen = build_data(), pyg.GCN(FEATURE_COUNT, 8, 3, 3, jk="cat").eval(), []
    model.lin.register_forward_pre_hook(lambda _, args: seen.append(args[0].detach().numpy()))
    assert embedding_table(gnnviz.probe(model, data)).iloc[:, 1:].to_numpy() == pytest.approx(seen[0])


def test_no_float64_is_asked_of_the_model_s_device(trained):
    class RefuseFloat64(TorchFunctionMode):
        """Counts a tensor as on the device until it has passed through `cpu` or `to("cpu")`."""

        def __torch_function__(self, function, types, args=(), kwargs=None):
            result, sources = function(*args, **kwargs or {}), [one for one in args if isinstance(one, torch.Tensor)]
            is_copy = function is torch.Tensor.cpu or any(isinstance(one, str) and one == "cpu" for one in args)
            if isinstance(result, torch.Tensor) and sources and result.dtype == torch.float64:
                assert is_copy or sources[0].dtype == torch.float64 or id(sources[0]) in copies, function
            if is_copy:
                copies[id(result)] = result
            return result

    copies, (model, data, _) = {}, trained
    with RefuseFloat64():
        assert min(gnnviz.probe(model, data).gradient_norms) > 0
