"""The one training loop, run a slice at a time."""

import math
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch.optim.adam import adam

from gnnviz.graphs.graph import Graph
from gnnviz.models.dropout import Dropout
from gnnviz.models.stack import Output, Stack
from gnnviz.training.devices import device_name, gpu_memory
from gnnviz.training.network import seeded
from gnnviz.training.readings import HOST, Reading, read_together
from gnnviz.training.slices import Checkpoint, Progress, Request, Result, Snapshot
from gnnviz.training.spec import Spec
from gnnviz.training.tasks import task_type
from gnnviz.training.tasks.propagation import LabelPropagation
from gnnviz.training.weights import FlatWeights

DIVERGED_GROWTH = 1e6
PRETRAINING_RATE = 0.1  # of the rate for fine-tuning: a contrastive loss needs smaller steps
# Weights are set aside at these epochs and at the last: under 20 copies, and only of models up to this size.
MILESTONES = {step * 10**power for power in range(6) for step in (1, 2, 5)}
MOST_MILESTONE_WEIGHTS = 1_000_000
MOST_EPOCHS_AHEAD, MOST_NUMBERS_AHEAD = 32, 8_000_000
_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}


def _decay_rates(model: Stack, spec: Spec) -> dict[torch.Tensor, float]:
    decayed = model.layers[0] if spec.entry.decays_first_layer_only else model
    rates = dict.fromkeys(decayed.parameters(), spec.weight_decay)
    if spec.layer_decay is not None:
        rates |= dict.fromkeys(model.layers.parameters(), spec.layer_decay)
    return {weight: rate for weight, rate in rates.items() if weight.dim() > 1}


class Trainer:
    """Holds what is costly to prepare. All that changes in training comes from each request's checkpoint."""

    def __init__(self, graph: Graph, spec: Spec, device: torch.device) -> None:
        self.spec, self.device = spec, device
        with seeded(spec.seed):
            self.task = task_type(spec)(graph, spec, device)
            self.generator = torch.Generator(device).manual_seed(int(torch.randint(2**62, ())))
        self.model = self.task.model
        self.weights = FlatWeights(self.model, _decay_rates(self.model, spec))
        self.kept = self.weights.vector.clone()
        self.moments = self.weights.learnt.new_zeros(2, len(self.weights.learnt))
        self.steps = self.moments.new_zeros(())
        self.progress = Progress(metric=self.task.selection_metric)
        self._initial = self._save()
        # Running ahead pays where an epoch is too short to keep the device busy.
        size = graph.adjacency.nnz + graph.num_nodes * spec.width + len(self.kept)
        waits = device == HOST or spec.sampler != "none"
        self._ahead = 1 if waits else min(MOST_EPOCHS_AHEAD, 1 + MOST_NUMBERS_AHEAD // size)

    @torch.no_grad()
    def advance(self, request: Request) -> Result:
        self._restore(request.checkpoint)
        deadline = (began := time.perf_counter()) + request.seconds
        rows: list[dict[str, float]] = []
        ending, output, milestones, progress = "stopped" if request.stop else None, None, {}, self.progress
        while not ending and (left := request.epochs - len(rows)) > 0:
            for row, weights, output in self._epochs(left, deadline):  # noqa: B007
                if not self._record(row, weights):
                    ending = "diverged"
                    break
                rows.append({"epoch": progress.epoch, **row})
                ending = self._ending()
                if (ending or progress.epoch in MILESTONES) and len(weights) <= MOST_MILESTONE_WEIGHTS:
                    milestones[progress.epoch] = weights.to("cpu", copy=True).numpy()
                if ending:
                    break
            if time.perf_counter() >= deadline:
                break
        progress.seconds += time.perf_counter() - began
        epoch, metrics = progress.epoch, None
        if ending:
            self.weights.vector.copy_(self.kept)
            output = self._evaluate(epoch := progress.kept_epoch)
            metrics = self.task.measured(output, "train", "validation", "test") | self.task.final_metrics(output)
        elif not request.epochs:
            output = self._evaluate(epoch)
        snapshot, batch = (
            output and self._snapshot(epoch, output),
            self.task.latest_batch(progress.epoch, progress.batches_done),
        )
        name, memory = device_name(self.device), gpu_memory(self.device)
        return Result(self._save(), rows, snapshot, name, milestones, ending, metrics, batch, memory)

    def _epochs(self, most: int, deadline: float) -> Iterator[tuple[dict[str, float], torch.Tensor, Output | None]]:
        """The measures and weights of the next epoch, or on a GPU of the next few, with the last one's output.

        There the host trains on without waiting for any score. What lies past an ending is dropped.
        """
        first, count = self.progress.epoch + 1, min(most, self._ahead, self.spec.epochs - self.progress.epoch)
        if isinstance(self.task, LabelPropagation):
            self.progress.first_loss = 1.0
            rows = self.task.spread(first - 1, min(most, left := self.spec.epochs - self.progress.epoch))
            latest = self._evaluate(first - 1 + len(rows)) if len(rows) < left else None  # an ending shows the kept one
            yield from ((row, self.weights.vector, latest) for row in rows)
            return
        readings, objectives, copies = [], [], []
        for epoch in range(first, first + max(count, 1)):
            objective = self._train(epoch, deadline)
            if self.progress.batches_done:
                return
            readings.append(self.task.reading(output := self._evaluate(epoch)))
            objectives.append(objective)
            copies.append(self.weights.vector.clone() if count > 1 else self.weights.vector)
            if time.perf_counter() >= deadline:
                break
        read = read_together(readings + objectives, self.device)
        for row, lowered, weights in zip(read, read[len(copies) :], copies, strict=False):
            yield row | lowered, weights, output

    @torch.enable_grad()
    def _train(self, epoch: int, deadline: float) -> Reading:
        """One epoch, or if the task can break off, as much as there is time for.

        Where the loss that it lowers is not the one that is measured, it returns that.
        """
        spec, task, progress, losses = self.spec, self.task, self.progress, []
        task.epoch, task.batches_done, progress.batches_done = epoch, progress.batches_done, 0
        self.model.train()
        if spec.pretrains(epoch):
            rate = spec.lr * PRETRAINING_RATE
        else:
            rate = spec.lr * 0.5 ** ((epoch - 1 - spec.pretrain_epochs) // (spec.halve_lr_every or math.inf))
        if epoch == spec.pretrain_epochs + 1 > 1:  # what Adam knows of one loss says nothing of the next
            self.moments.zero_(), self.steps.zero_()
        for loss in task.losses(Dropout(spec.dropout, self.generator), self.generator):
            self._step(loss, rate)
            losses.append(loss.detach())
            if task.batches_done and time.perf_counter() >= deadline:
                progress.batches_done = task.batches_done
                break
        progress.first_loss = progress.first_loss or max([1.0, *map(float, losses[:1])])
        if spec.probed or spec.training == "fine-tune":
            return Reading([torch.stack(losses).mean()], lambda mean: {"objective": float(mean)})
        return Reading([], dict)

    def _step(self, loss: torch.Tensor, rate: float) -> None:
        weights, (mean, square), decoupled = self.weights, self.moments, self.spec.optimiser == "adamw"
        weights.gradient.zero_() if decoupled else weights.reset_gradient()
        loss.backward()
        if decoupled:
            weights.learnt.addcmul_(weights.learnt, weights.decay, value=-rate)
        # Adam's functional form: the Optimizer class would cost a tenth of an epoch.
        adam([weights.learnt], [weights.gradient], [mean], [square], [], [self.steps], lr=rate, fused=True, **_ADAM)

    def _record(self, row: dict[str, float], weights: torch.Tensor) -> bool:
        """Count the epoch, unless its loss has blown up."""
        progress = self.progress
        if not row["train_loss"] < DIVERGED_GROWTH * progress.first_loss:
            return False
        progress.epoch += 1
        score, loss = row[f"validation_{progress.metric or self.spec.score}"], row["validation_loss"]
        score *= -1 if self.spec.score == "mae" else 1
        if self.spec.pretrains(progress.epoch - 1):  # fine-tuning starts with a clean record
            progress.kept_merit, progress.lowest_loss = Progress.kept_merit, Progress.lowest_loss
        # Score and loss break each other's ties. Without validation data, the latest epoch is kept.
        merit = (-loss, score) if self.spec.keep == "loss" else (score, -loss)
        best = math.isnan(loss) or merit > progress.kept_merit
        if best or self.spec.keep == "last":
            progress.kept_epoch, progress.kept_merit = progress.epoch, max(merit, progress.kept_merit)
            self.kept.copy_(weights)
        if best or loss < progress.lowest_loss:  # as in GAT, either kind of progress renews the patience
            progress.improved_at, progress.lowest_loss = progress.epoch, min(loss, progress.lowest_loss)
        return True

    def _ending(self) -> str | None:
        waited = self.progress.epoch - self.progress.improved_at
        spent = self.progress.epoch >= self.spec.epochs or waited >= (self.spec.patience or math.inf)
        return "finished" if spent else None

    def _evaluate(self, epoch: int) -> Output:
        self.task.epoch = epoch
        self.model.eval()
        return self.task.evaluate()

    def _snapshot(self, epoch: int, output: Output) -> Snapshot:
        predictions, embedding, *attention = (t.cpu().numpy() for t in (*self.task.read(output), *output.attention))
        extras = {name: extra.cpu().numpy() for name, extra in self.task.extras(output).items()}
        return Snapshot(epoch, predictions, embedding, attention, extras)

    def _tensors(self) -> tuple[torch.Tensor, ...]:
        return self.weights.vector, self.kept, self.moments, self.steps

    def _save(self) -> Checkpoint:
        arrays = [tensor.to("cpu", copy=True).numpy() for tensor in self._tensors()]
        return Checkpoint(arrays, self.generator.get_state().numpy(), replace(self.progress))

    def _restore(self, checkpoint: Checkpoint | None) -> None:
        arrays, random_state, progress = checkpoint or self._initial
        for tensor, array in zip(self._tensors(), arrays, strict=True):
            tensor.copy_(torch.from_numpy(array))
        if len(random_state) == len(self._initial.random_state):
            self.generator.set_state(torch.from_numpy(random_state))
        else:  # saved on another kind of device, whose stream cannot go on here
            self.generator.manual_seed(zlib.crc32(random_state.tobytes()))
        self.progress = replace(progress)
