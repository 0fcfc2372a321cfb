"""Train every published row over seeds or folds, and rewrite its line of the table in docs/published.md."""

import argparse
import os
import re
from pathlib import Path

import numpy as np

import gnnviz
from gnnviz.models.catalogue import MODELS
from gnnviz.training.published import PUBLISHED, Published

REPEATS = 10
SLOW = {("grace", "Cora"), ("gat", "PubMed")}  # half as many seeds
PAGE = Path(__file__).parents[1] / "docs" / "published.md"
HEAD = "| Model | Data | Score | gnnviz | Published | Gap | Within | Source |\n" + "| --- " * 8 + "|\n"


def start_of(row: Published) -> str:
    return f"| {MODELS[row.model].title} | {row.data} |"


def measure(row: Published, aifb: Path) -> str:
    graph = gnnviz.load(aifb if row.data == "AIFB" else row.data.lower())
    varied = "fold" if graph.members else "seed"
    repeats = range(REPEATS // 2 if (row.model, row.data) in SLOW else REPEATS)
    runs = (gnnviz.train(graph, row.model, device="cpu", **row.settings, **{varied: one}) for one in repeats)
    scores = 100 * np.array([run.metrics[f"test_{row.metric}"] for run in runs])
    gap = scores.mean() - 100 * row.mean
    verdict = "yes" if abs(gap) <= 100 * row.tolerance else "**above**" if gap > 0 else "**below**"
    theirs = f"{100 * row.mean:.1f}" + (f" ± {100 * row.deviation:.1f}" if row.deviation else "")
    cells = ["AUC" if row.metric == "auc" else "Accuracy", f"{scores.mean():.1f} ± {scores.std(ddof=1):.1f}", theirs]
    return f"{start_of(row)} {' | '.join([*cells, f'{gap:+z.1f}'.replace('-', '−'), verdict, row.source])} |\n"


def rewrite(page: Path, line: str) -> None:
    before, table, after = re.split(rf"({re.escape(HEAD)}(?:\|.*\n)*)", page.read_text(encoding="utf-8"))
    lines = [line, *table.splitlines(keepends=True)]
    starts = (start_of(row) for row in PUBLISHED if row.model in MODELS)
    ordered = (next((one for one in lines if one.startswith(start)), "") for start in starts)
    page.write_text(before + HEAD + "".join(ordered) + after, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="such as gcn or gin:nci1; by default all")
    aifb = Path(os.environ.get("GNNVIZ_DATA", ".")).parent / "graphs" / "aifb"
    parser.add_argument("--aifb", type=Path, default=aifb, help="the folder of AIFB's triples and nodes")
    arguments = parser.parse_args()
    for row in PUBLISHED:
        if not arguments.rows or {row.model, f"{row.model}:{row.data.lower()}"} & set(arguments.rows):
            print(line := measure(row, arguments.aifb), end="", flush=True)
            rewrite(PAGE, line)


if __name__ == "__main__":
    main()
