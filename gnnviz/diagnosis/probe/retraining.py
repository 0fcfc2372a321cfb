"""Experiments on copies of a user's model, with their training loop or the reference loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.diagnosis.findings import (
    Changes,
    Finding,
    Trial,
    build_bar_chart,
    build_trial,
    downsample_losses,
    drop_test_metrics,
)
from gnnviz.diagnosis.probe.calling import ConventionalForward
from gnnviz.diagnosis.probe.data_repairs import build_repair, has_train_mask
from gnnviz.diagnosis.probe.forward_pass import ForwardPass, record_forward_pass
from gnnviz.diagnosis.probe.inputs import AnyData, Inputs, map_source
from gnnviz.diagnosis.probe.interventions import STEP_LAYERS, CallLayout, LoopPatch, ModelPatch, prepare_model
from gnnviz.diagnosis.probe.introspection import find_layer_names, list_named_modules, list_parameters
from gnnviz.diagnosis.probe.isolation import (
    copy_model,
    isolate_random_state,
    preserve_model,
    reinitialise_model,
    suppress_side_effects,
    use_evaluation_mode,
)
from gnnviz.diagnosis.probe.leak_checks import encode_held_out_links, encode_pairs, find_repeated_items
from gnnviz.diagnosis.probe.observation import COMPARED_PASSES, Observer
from gnnviz.diagnosis.probe.outputs import Predictor, evaluate_scores
from gnnviz.diagnosis.probe.probed_run import Targets, TrainingFacts
from gnnviz.diagnosis.probe.reference import (
    StandardModel,
    count_reference_steps,
    get_reference_settings,
    run_reference_loop,
)
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph, Split
from gnnviz.graphs.rewiring import within_hops

Train = Callable[[Any, Any], object]
_REFERENCE_LOOP_CHANGES = {"reference_loop", "remove_held_out_links", "epochs", "model", "more_labels"}
_INPUT_CHANGES = {"fill_non_finite", "absolute_weights", "drop_columns", "edge_layout", "directed", "scaling"}
_EVALUATION_CHANGES = {"deterministic_evaluation", "adjust_logits"}
_EVALUATION_GROWTH, _GRADIENT_TOLERANCE = 1.6, 0.01


@contextmanager
def run_isolated(original: nn.Module, inputs: Inputs) -> Iterator[None]:
    """Seed the user's code, shield their model from it, and turn its errors into the reason for a skipped control."""
    with isolate_random_state(0, inputs.loaders), preserve_model(original), suppress_side_effects():
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"Training a copy failed with {type(error).__name__}: {error}.") from error


def observe_copy(original: nn.Module, template: nn.Module, inputs: Inputs, train: Train, **options: Any) -> Observer:
    with run_isolated(original, inputs):
        reinitialise_model(model := copy_model(template))
        observer = Observer(model, set(list_parameters(original).values()), **options)
        observer.observe(train, inputs.source)
    return observer


@dataclass
class ModelRetrainer:
    """`template` is a copy of the trained model. `call_shapes` has, for each layer call, whether it keeps the state's
    shape and whether a residual connection spans it. `hidden` is the width for `build_model`."""

    original: nn.Module
    template: nn.Module
    predictor: Predictor
    targets: Targets
    graph: Graph
    layer_names: list[str]
    call_shapes: list[tuple[bool, bool]]
    used_parameters: list[str]
    train: Train | None
    build_model: Callable[..., nn.Module] | None
    layer_count: int
    hidden: int

    @cached_property
    def _initial_pass(self) -> ForwardPass:
        with run_isolated(self.original, self.predictor.inputs):
            reinitialise_model(model := copy_model(self.template))
            try:
                with use_evaluation_mode(model):
                    return record_forward_pass(model, self.predictor, self.layer_names, None, self.targets)
            except InputError as error:
                raise InputError(
                    f"A copy of the model cannot be run: forward= must use its first argument. {error}"
                ) from error

    @cached_property
    def _observation(self) -> Observer | str:
        """The observed first steps of train=, or the reason why there are none."""
        if not self.train:
            return "Pass train= to gnnviz.probe to have your own loop checked and varied."
        try:
            return observe_copy(self.original, self.template, self.predictor.inputs, self.train)
        except InputError as error:
            return str(error)

    def observe_training(self) -> TrainingFacts:
        initial, observer = self._initial_pass, self._observation
        if isinstance(observer, str):
            return TrainingFacts("", 0.0, 0.0, 1.0, observer, [], initial.gradient_norms)
        name, lr, decay = (
            type(observer.optimizer).__name__,
            *(observer.settings.get(key, 0.0) for key in ("lr", "weight_decay")),
        )
        findings, reason = [observer.loss_finding], "train= does not train the model that it is given."
        if observer.trains_model:
            findings += [observer.check_updates(self.used_parameters), observer.check_stale_gradients()]
            findings, reason = [self._check_held_out_loss(observer), *findings], ""
        found = [finding for finding in findings if finding]
        return TrainingFacts(
            name if observer.optimizer else "", lr, decay, observer.penalty_ratio, reason, found, initial.gradient_norms
        )

    def _check_held_out_loss(self, observer: Observer) -> Finding | None:
        """Follow held-out parts' labels to a loss. Within one graph, see whether shuffling them moves the gradient."""
        inputs, split = self.predictor.inputs, self.targets.split
        held_out = torch.from_numpy(np.setdiff1d(np.concatenate(split[1:]), split.train))

        def shuffle_labels(data: Any, part: str | None) -> Any:
            store, order = (
                inputs.get_store(data),
                torch.randperm(len(held_out), generator=torch.Generator().manual_seed(0)),
            )
            store.y = store.y.clone()
            store.y[held_out] = store.y[held_out[order]]
            return data

        if observer.held_out_pass:
            sentence = f"Backward pass {observer.held_out_pass} differentiates a loss on the labels of a held-out part."
            values = {"Training": self.targets.split.train.size, "Held out": len(held_out)}
            chart = build_bar_chart("Labels that training reads", "Only the first should be read.", "Items", values)
        elif (
            not (isinstance(inputs.source, AnyData) and observer.first_gradients and len(held_out))
            or inputs.task == "link"
        ):
            return None
        elif observer.reads_data and self.train and isinstance(inputs.get_store(inputs.source).y, Tensor):
            shuffled = replace(inputs, source=map_source(inputs.source, shuffle_labels))
            other = observe_copy(self.original, self.template, shuffled, self.train, max_passes=COMPARED_PASSES)
            pairs = zip(observer.first_gradients, other.first_gradients, strict=False)
            changes = [float((one - two).norm() / one.norm()) for one, two in pairs if one.shape == two.shape]
            if not (change := next((one for one in changes if one > _GRADIENT_TOLERANCE), 0)):
                return None
            sentence = f"Shuffling only the held-out labels changes the gradient by {change:.0%}: the loss reads them."
            note, shares = "How much the gradient depends on them.", {"Change": change, "Expected": 0.0}
            chart = build_bar_chart("Held-out labels", note, "Change", shares, "percent" if change <= 1 else "linear")
        elif observer.target_count > len(split.train) + len(held_out) // 2:
            sentence = (
                f"The loss covers {observer.target_count:,} items, and only {len(split.train):,} are for training."
            )
            values = {"In the loss": observer.target_count, "For training": len(split.train)}
            chart = build_bar_chart("Items in the loss", "Only training items belong there.", "Items", values)
        else:
            return None
        return Finding("data-leak", [sentence], chart, {"reference_loop": True, "mask_loss": True})

    def run_trial(self, changes: Changes) -> Trial:
        """Train a re-initialised copy with `changes`. A change to evaluation alone keeps the trained weights."""
        self._initial_pass  # noqa: B018  # raises if copies cannot be run
        changes = changes | ({"scaling": "standard"} if "model" in changes else {})
        keeps_weights = bool(changes) and changes.keys() <= _EVALUATION_CHANGES
        uses_own_loop, curve = self._uses_own_loop(changes), dict[int, dict[str, float]]()
        with run_isolated(self.original, self.predictor.inputs):
            model, predictor, layers = self._build_variant(changes, keeps_weights)
            targets = self._get_targets(changes)
            patch = ModelPatch(model, changes, self._get_layout(changes), self._get_shortcuts(changes), targets)
            if "logits" in changes:
                predictor = replace(predictor, select_hook=patch.remove_activations, is_probability=False)

            def evaluate() -> dict[str, float]:
                with isolate_random_state(0), use_evaluation_mode(model):
                    scores = predictor.predict_all(model)
                    return drop_test_metrics(evaluate_scores(predictor, scores, targets, "adjust_logits" in changes)[0])

            def record_step(step: int) -> None:
                if not changes and step >= _EVALUATION_GROWTH * max(curve, default=2):
                    curve[step] = evaluate()

            loop = LoopPatch(model, changes, patch, record_step)
            with patch.apply(layers):
                if changes.keys() & {"hops", "skip"} and evaluate() and not patch.applied_count:
                    raise InputError("This change cannot be made to your model's layers from outside.")
                with loop.intercept():
                    if self.train and uses_own_loop and not keeps_weights:
                        self.train(model.train(), predictor.inputs.clone_source())
                    elif not keeps_weights:
                        self._run_reference_loop(model, predictor, targets, changes)
                metrics = evaluate()
        losses, lr = downsample_losses(loop.losses), float(np.median(loop.learning_rates or [0]))
        curve |= {len(loop.losses): metrics} if curve else {}
        return build_trial(metrics, self.targets.metric)._replace(losses=losses, validation_curve=curve, lr=lr)

    def _uses_own_loop(self, changes: Changes) -> bool:
        """A loop that reads its data from elsewhere would not see a repair of the data."""
        if isinstance(observer := self._observation, str) or changes.keys() & _REFERENCE_LOOP_CHANGES:
            return False
        if "disjoint_split" in changes and not has_train_mask(self.predictor.inputs):
            return False
        return observer.trains_model and (observer.reads_data or not build_repair(self.predictor.inputs, changes))

    def _run_reference_loop(self, model: nn.Module, predictor: Predictor, targets: Targets, changes: Changes) -> None:
        """Keep the user's Adam settings, unless the experiment is about the loop itself or another model."""
        settings, observer = get_reference_settings(targets), self._observation
        keeps_settings = "model" not in changes and changes.keys() != {"reference_loop"}
        if keeps_settings and isinstance(observer, Observer) and isinstance(observer.optimizer, torch.optim.Adam):
            settings |= observer.settings
            settings["decoupled_weight_decay"] = observer.optimizer.defaults.get("decoupled_weight_decay", False)
        repair = build_repair(self.predictor.inputs, changes) or (lambda batch: batch)
        run_reference_loop(
            model, predictor, targets, repair, changes.get("epochs", count_reference_steps(targets)), settings
        )

    def _build_variant(self, changes: Changes, keeps_weights: bool) -> tuple[nn.Module, Predictor, list[nn.Module]]:
        """Return the model to train, how to run it on the repaired data, and its graph layers."""
        repair, inputs = build_repair(self.predictor.inputs, changes), self.predictor.inputs
        predictor = replace(self.predictor, inputs=inputs.transform(repair) if repair else inputs)
        device = next((one.device for one in list_parameters(self.template).values()), torch.device("cpu"))
        if "model" in changes:
            if changes["model"] not in ("gcn", "gin", "mlp"):
                raise InputError("This standard model is not made for this task.")
            standard = StandardModel(inputs.traced, self.targets, changes["model"] != "mlp", "features" not in changes)
            return standard.to(device), Predictor(ConventionalForward(), predictor.inputs), []
        if self.build_model and changes.keys() & {"layers", "hidden"}:
            sizes = {"layers": changes.get("layers", self.layer_count), "hidden": changes.get("hidden", self.hidden)}
            modules = list_named_modules(model := self.build_model(**sizes).to(device))
            return model, predictor, [modules[name] for name in find_layer_names(model, None)]
        if "hidden" in changes:
            raise InputError("Pass build_model= to gnnviz.probe to have the width varied.")
        modules = list_named_modules(model := copy_model(self.template))
        layers = [modules[name] for name in self.layer_names]
        if repair and changes.keys() & _INPUT_CHANGES:
            self._require_effect(copy_model(model), predictor)
        prepare_model(model, layers, changes, keeps_weights)
        return model, predictor, layers

    def _require_effect(self, model: nn.Module, predictor: Predictor) -> None:
        """Refuse a repair of the data that the model does not see, as when it reads a global."""
        reinitialise_model(model)
        for parameter in list_parameters(model).values():
            parameter.data.abs_()  # so that no dead ReLU hides the difference
        scores = []
        for one in (self.predictor, predictor):
            with isolate_random_state(0), use_evaluation_mode(model):
                scores.append(one.predict_all(model))
        if torch.allclose(scores[0], scores[1], rtol=1e-7, atol=0):
            raise InputError("The repaired data does not change the model's scores: it reads its data from elsewhere.")

    def _get_targets(self, changes: Changes) -> Targets:
        targets = self.targets
        if changes.get("disjoint_split"):
            train = targets.split.train[~find_repeated_items(self.predictor.inputs, targets)]
            targets = targets._replace(split=targets.split._replace(train=train))
        if changes.get("more_labels"):
            train, validation, test = targets.split
            order = validation[np.argsort(targets.values[validation], kind="stable")]
            targets = targets._replace(split=Split(np.r_[train, order[::2]], order[1::2], test))
        if changes.get("remove_held_out_links") and len(train := targets.split.train):
            inputs = self.predictor.inputs
            pairs = inputs.get_store(inputs.graphs[0]).edge_label_index[:, train].cpu().numpy()
            train = train[~np.isin(encode_pairs(pairs), encode_held_out_links(inputs))]
            targets = targets._replace(split=targets.split._replace(train=train))
        return targets

    def _get_layout(self, changes: Changes) -> CallLayout:
        """Without `build_model`, depth is removed by bypassing the last calls that keep the state's shape."""
        call_count, node_count = len(self.call_shapes), self.graph.num_nodes
        if "layers" not in changes or self.build_model:
            return CallLayout(max(changes.get("layers", call_count), 1), {}, node_count)
        optional = [index for index, (keeps_shape, _) in enumerate(self.call_shapes) if keeps_shape]
        bypassed = {
            index: self.call_shapes[index][1] for index in optional[::-1][: max(0, call_count - changes["layers"])]
        }
        modules = list_named_modules(self.template)
        has_steps = any(isinstance(modules[name], STEP_LAYERS) for name in self.layer_names)
        if changes["layers"] > self.layer_count or not (bypassed or has_steps):
            raise InputError("Pass build_model= to gnnviz.probe to have the depth varied.")
        return CallLayout(call_count, bypassed, node_count)

    def _get_shortcuts(self, changes: Changes) -> Tensor | None:
        if changes.get("hops", 0) < 2:
            return None
        if not isinstance(self.predictor.inputs.source, AnyData) or self.graph.node_types:
            raise InputError("Shortcuts need one homogeneous graph.")
        return torch.from_numpy(np.vstack(within_hops(self.graph, changes["hops"]).adjacency.nonzero())).long()
