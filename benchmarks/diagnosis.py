"""How often the diagnosis names a planted cause. Its thresholds were set on seeds under 200, so these start at 1000."""

import argparse
import time

import gnnviz
from benchmarks.planted import PLANTS, get_expected_cause, planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--each", type=int, default=10, help="cases for each cause")
    arguments = parser.parse_args()
    correct_counts, late_count = dict.fromkeys(PLANTS, 0), 0
    for cause in PLANTS:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.each):
            graph, settings = planted(cause, seed)
            start = time.perf_counter()
            run = gnnviz.train(graph, **settings)
            trained = time.perf_counter()
            named = gnnviz.diagnose(run).cause
            late_count += time.perf_counter() - trained > max(20, 10 * (trained - start))
            if named == get_expected_cause(cause, settings):
                correct_counts[cause] += 1
            else:
                print(f"{cause} {seed} was named {named}: {settings}, {run.metrics['validation_accuracy']:.2f}")
    print(*(f"{cause}: {count} of {arguments.each}" for cause, count in correct_counts.items()), sep="\n")
    total = f"{sum(correct_counts.values())} of {len(PLANTS) * arguments.each}"
    print(f"{total} right. {late_count} took over 20 s and over ten times their run.")


if __name__ == "__main__":
    main()
