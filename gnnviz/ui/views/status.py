"""The row of figures above a live run."""

import math

from gnnviz.training.data import split_for
from gnnviz.training.fitting import size_text
from gnnviz.training.published import Published, published_for
from gnnviz.training.run import Run
from gnnviz.training.scores import METRIC_TITLES
from gnnviz.training.spec import Spec
from gnnviz.ui.feeds import Part, Props

MEASURES = {"ap": "AP", "mae": "MAE", "nmi": "NMI", "ari": "ARI"} | METRIC_TITLES
PARTS = {"Training": "train", "Validation": "validation", "Test": "test"}
FEW_TESTED = 10


def score_title(spec: Spec) -> str:
    return "Accuracy" if spec.score == "accuracy" else MEASURES[spec.score]


def score_scale(spec: Spec) -> Props:
    """The axis for the task's score."""
    if spec.score == "mae":
        return {"rangemode": "tozero"}
    return {"range": [0, 1.04]} | ({"tickformat": ".0%", "hoverformat": ".1%"} if spec.score == "accuracy" else {})


def number_text(measure: str, value: float | None) -> str:
    if value is None:
        return "–"
    if math.isnan(value):
        return "no data"
    return format(value, {"accuracy": ".1%", "mae": "#.3g"}.get(measure, ".3f"))


def score_text(spec: Spec, scores: dict[str, float], part: str) -> str:
    return number_text(spec.score, scores.get(f"{part}_{spec.score}"))


def published_text(row: Published) -> str:
    deviation = f" ± {100 * row.deviation:.1f}" if row.deviation else ""
    figure = f"{number_text(row.metric, row.mean)}{deviation} {MEASURES[row.metric]}"
    return f"Published on {row.data}: {figure} ({row.source})."


def status_part(run: Run, scratch: Run | None = None) -> Part:
    """`scratch` is a fine-tuned run's baseline."""
    version = run.epoch, run.status, len(run.message), run.snapshot is None, scratch is None, run.gpu_memory
    return Part(version, lambda: {"status": _status(run, scratch)})


def _status(run: Run, scratch: Run | None) -> Props:
    spec, epoch = run.spec, run.epoch
    tiles = [("Epoch", f"{epoch} / {spec.epochs}"), ("Device", run.device or "–"), *_scores(run)]
    if run.gpu_memory:
        tiles.insert(2, ("GPU memory", " of ".join(map(size_text, run.gpu_memory))))
    if spec.pretrain_epochs:
        tiles.append(("From scratch", score_text(spec, scratch.metrics if scratch and run.metrics else {}, "test")))
    if published := published_for(run.graph, spec):
        tiles.append(("Published", number_text(published.metric, published.mean)))
    return {
        "tiles": tiles,
        "progress": 1 if run.status == "finished" else epoch / spec.epochs,
        "message": _sentence(run),
        "alarm": run.status == "failed",
        "stamp": run.status,
    }


def _scores(run: Run) -> list[tuple[str, str]]:
    spec, scores = run.spec, run.metrics or (run.rows[-1] if run.rows else {})
    if spec.task == "generate":
        losses = [(f"{name} loss", number_text("loss", scores.get(f"{part}_loss"))) for name, part in PARTS.items()]
        apart = {name: scores.get(f"test_{name}_distance") for name in ("degree", "clustering")}
        return losses + [(f"{name.title()} distance", number_text(name, value)) for name, value in apart.items()]
    tiles = [(f"{name} {MEASURES[spec.score]}", score_text(spec, scores, part)) for name, part in PARTS.items()]
    if run.selection_metric != spec.score:  # accuracy alone would hide the rare classes
        recalls = [value for name, value in scores.items() if name.startswith("test_recall") and value >= 0]
        tiles += [
            (f"Test {MEASURES[name]}", number_text(name, scores.get(f"test_{name}"))) for name in ("auc", "macro_f1")
        ]
        tiles.append(("Lowest test recall", number_text("accuracy", min(recalls, default=None))))
    more = ("ap",) if spec.task == "link" else ("nmi", "ari") * spec.probed
    named = "Test" if spec.task == "link" else "Cluster"
    return tiles + [(f"{named} {MEASURES[name]}", number_text(name, scores.get(f"test_{name}"))) for name in more]


def _sentence(run: Run) -> str:
    if run.status == "failed":
        return run.message
    if run.snapshot is None:
        return run.message or "Preparing the model…"
    if run.ended:
        ending = "Stopped" if run.status == "stopped" else "Finished"
        if run.status == "finished" and run.epoch < run.spec.epochs:
            ending = f"Finished early, after {run.spec.patience} epochs without progress"
        validated = not math.isnan(run.metrics["validation_loss"])
        why = "the best on validation data" if validated else "the last: this graph is too small to validate on"
        if run.spec.keep == "score" and run.selection_metric != run.spec.score:
            why = f"the best by validation {MEASURES[run.selection_metric]}, since the classes are imbalanced"
        sentence = f"{ending}. Showing epoch {run.snapshot.epoch}, {'the last' if run.spec.keep == 'last' else why}."
        if 0 < (tested := len(split_for(run.graph, run.spec).test)) < FEW_TESTED:
            sentence += f" The test score rests on only {tested} item{'s' * (tested > 1)}."
    elif run.status == "running" and run.spec.pretrains(run.epoch):
        sentence = "Pre-training without labels. A linear probe gives the scores."
    else:
        sentence = {
            "ready": "This is the untrained model. Press Start.",
            "running": "Training. Test data is scored only at the end.",
            "paused": "Paused.",
        }[run.status]
    return f"{sentence} {run.message}".strip()
