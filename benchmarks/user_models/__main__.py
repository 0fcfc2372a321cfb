"""Diagnose PyG models: `python -m benchmarks.user_models [--set SET] [--shard K/N] [--output results.tsv] [case ...]`.

The accepted causes are model-labelled. `--check-harm` compares each bug with its twin without probing or diagnosing,
and `--summarise FILE ...` counts the results of earlier runs.
"""

import argparse
import csv
import math
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gnnviz
from benchmarks.user_models import graphs, healthy, held_out, links, node_training, nodes  # noqa: F401 (registration)
from benchmarks.user_models.cases import CASES, Case, Experiment, compute_score

MINIMUM_HARM = 0.08
COLUMNS = (
    "case", "task", "accepted", "cause", "causes", "metric", "own_score", "twin_score", "remedy", "after_score",
    "training_seconds", "diagnosis_seconds", "message",
)  # fmt: skip

type Row = dict[str, Any]


def time_training(experiment: Experiment) -> float:
    start = time.perf_counter()
    experiment.train(experiment.model, experiment.data)
    return time.perf_counter() - start


def probe_experiment(experiment: Experiment) -> Any:
    options = {name: value for name in ("forward", "build_model") if (value := getattr(experiment, name))}
    return gnnviz.probe(experiment.model, experiment.data, train=experiment.train, **options)


def get_validation_score(run: Any, metric: str) -> float:
    score = run.metrics.get(f"validation_{metric}")
    return math.nan if score is None else float(score)


def diagnose_case(case: Case, seed: int) -> Row:
    """Return the case's row. `diagnosis_seconds` covers the probe and the diagnosis."""
    row: Row = {"case": case.name, "task": case.task, "accepted": ",".join(case.accepted)}
    try:
        experiment = case.build_experiment(seed)
        row["training_seconds"] = time_training(experiment)
        start = time.perf_counter()
        run = probe_experiment(experiment)
        diagnosis = gnnviz.diagnose(run)
        row["diagnosis_seconds"] = time.perf_counter() - start
        row |= {"cause": diagnosis.cause, "causes": ",".join(map(str, diagnosis.causes))}
        if diagnosis.remedies:
            remedy = diagnosis.remedies[0]
            row |= {
                "metric": remedy.metric,
                "own_score": remedy.before,
                "remedy": remedy.title,
                "after_score": remedy.after,
            }
        else:
            row |= {"metric": experiment.metric, "own_score": get_validation_score(run, experiment.metric)}
        if not case.is_healthy:
            time_training(twin := case.build_experiment(seed, twin=True))
            twin_run = probe_experiment(twin)
            row["twin_score"] = get_validation_score(twin_run, row["metric"])
    except Exception as error:
        row |= {"cause": "error", "message": f"{type(error).__name__}: {error}"}
    return row


def write_row(row: Row, output_path: Path | None) -> None:
    values = (row.get(column) for column in COLUMNS)
    cells = ("" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value) for value in values)
    line = "\t".join(" ".join(cell.split()) for cell in cells)
    print(line, flush=True)
    if output_path:
        with output_path.open("a", encoding="utf-8") as file:
            file.write(("" if file.tell() else "\t".join(COLUMNS) + "\n") + line + "\n")


def check_harm(case: Case, seed: int) -> bool:
    """Print the scores of the case and its twin, and return whether the bug loses at least `MINIMUM_HARM`.

    Leaks and healthy models always pass: a leak is real by construction, whatever its effect on the score.
    """
    scores, seconds = [], []
    for twin in (False,) if case.is_healthy else (False, True):
        experiment = case.build_experiment(seed, twin=twin)
        seconds.append(time_training(experiment))
        scores.append(compute_score(experiment))
    passed = case.is_healthy or "data-leak" in case.accepted or scores[1] - scores[0] >= MINIMUM_HARM
    twin_score = "" if case.is_healthy else f"twin {scores[1]:.3f}"
    print(
        f"{case.name:44} {','.join(case.accepted):22} {experiment.metric:9} own {scores[0]:<7.3f} {twin_score:11}"
        f" {max(seconds):.1f} s{'' if passed else '  HARMLESS'}",
        flush=True,
    )
    return passed


def read_number(row: Row, column: str) -> float:
    return float(row[column] or math.nan)


def is_recovered(row: Row) -> bool:
    """Return whether the first remedy closes half the gap to the twin. A non-finite own score counts as chance."""
    own, twin, after = (read_number(row, column) for column in ("own_score", "twin_score", "after_score"))
    if not math.isfinite(own):
        own = 0.5 if row["metric"] == "auc" else 0.0
    if row["accepted"] == "data-leak":
        return abs(twin - after) <= abs(twin - own) / 2
    return after - own >= (twin - own) / 2


def is_within_time_limit(row: Row) -> bool:
    return read_number(row, "diagnosis_seconds") <= max(20, 10 * read_number(row, "training_seconds"))


def print_count(title: str, rows: list[Row], predicate: Callable[[Row], bool], *, expected: bool) -> None:
    """Print how many `rows` satisfy `predicate`, then each row whose result differs from `expected`."""
    print(f"{title}: {sum(map(predicate, rows))} of {len(rows)}")
    for row in rows:
        if predicate(row) != expected:
            print(f"    {row['case']} (accepted {row['accepted']}, diagnosed {row['cause']})")


def summarise_results(paths: list[Path]) -> None:
    rows: list[Row] = []
    for path in paths:
        with path.open(encoding="utf-8") as file:
            rows += csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    bugs = [row for row in rows if row["accepted"] != "healthy"]
    controls = [row for row in rows if row["accepted"] == "healthy"]
    print_count("Bugs named first", bugs, lambda row: row["cause"] in row["accepted"].split(","), expected=True)
    print_count("Bugs called healthy", bugs, lambda row: row["cause"] == "healthy", expected=False)
    print_count("False alarms among healthy models", controls, lambda row: row["cause"] != "healthy", expected=False)
    print_count("First remedies that recover half the lost score", bugs, is_recovered, expected=True)
    print_count("Diagnoses within max(20 s, 10 × training)", rows, is_within_time_limit, expected=True)


def parse_shard(text: str) -> slice:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise argparse.ArgumentTypeError(f"expected K/N with 1 <= K <= N, got {text!r}")
    return slice(int(index) - 1, None, int(count))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.user_models", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="case", help="case names (default: every case of --set)")
    parser.add_argument("--set", choices=("tuning", "held-out"), default="held-out", help="default: held-out")
    parser.add_argument("--shard", type=parse_shard, default=slice(None), metavar="K/N", help="K counts from 1")
    parser.add_argument("--seed", type=int, default=0, help="seeds the synthetic data, the splits and the weights")
    parser.add_argument("--output", type=Path, help="TSV file to which each diagnosis row is appended")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check-harm", action="store_true", help="compare each bug with its twin, without diagnosing")
    mode.add_argument("--summarise", type=Path, nargs="+", metavar="FILE", help="count the rows of these TSV files")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"unknown cases: {', '.join(unknown)}")
    names = arguments.cases or sorted(name for name, case in CASES.items() if case.set_name == arguments.set)
    cases = [CASES[name] for name in names][arguments.shard]
    warnings.filterwarnings("ignore", "Using a target size")  # the broadcast bugs raise it at every step
    if arguments.summarise:
        summarise_results(arguments.summarise)
    elif arguments.check_harm:
        if harmless := [case.name for case in cases if not check_harm(case, arguments.seed)]:
            raise SystemExit(f"These bugs lose less than {MINIMUM_HARM}: {', '.join(harmless)}")
    else:
        print("\t".join(COLUMNS))
        for case in cases:
            write_row(diagnose_case(case, arguments.seed), arguments.output)


if __name__ == "__main__":
    main()
