"""The Embeddings page on Cora: t-SNE frames beside scikit-learn's, kept epochs' size, and scrubbing in Chromium."""

import pickle
from functools import partial

import numpy as np
from sklearn.manifold import TSNE, trustworthiness

import gnnviz
from benchmarks.lab import timed
from gnnviz.analysis.replay import Replay
from gnnviz.analysis.tsne import PERPLEXITY
from gnnviz.training.engine import InProcess
from gnnviz.ui.embeddings.following import QUESTION
from tests.browser.harness import Visitor, chromium, serve

# Moves the slider, then times the first paint of that epoch in every panel, and the end of the points' glide.
SCRUB = """async (place) => {
  const find = (name) => document.querySelector(`[data-panel=${name}]`), start = performance.now();
  const until = async (test) => {
    while (!test()) await new Promise((resume) => setTimeout(resume, 2));
    return performance.now() - start;
  };
  const { slider, props } = find("timeline").panel, picture = find("embedding").panel;
  slider.value = place;
  slider.dispatchEvent(new Event("input"));
  const shows = (name) => find(name).dataset.painted === String(props.epochs[place]);
  const painted = await until(() => ["embedding", "graph", "list", "scores"].every(shows));
  return [painted, await until(() => picture.points === picture.props.xy)];
}"""


def in_python() -> None:
    import openTSNE  # noqa: F401  (neither side's import is timed)

    run = gnnviz.train(cora := gnnviz.load("cora"), "gcn")
    replay, seconds = Replay(cora.labels.values, (PERPLEXITY,), 0), []
    for after, epoch in zip([None, *run.kept_epochs], run.kept_epochs, strict=False):
        rows, predictions = InProcess().inspect(cora, run.spec, run.weights_at(epoch), "answer", QUESTION, None, epoch)
        # The page's own step, with its scores. Only the forward pass is left out, as it is for scikit-learn.
        seconds.append(timed(partial(replay.add, epoch, partial(tuple, (rows, predictions)), after))[0])
    frame, settling = replay.frames[epoch], 0.0
    while not replay.is_settled(frame):
        settling += timed(partial(replay.settle, frame))[0]
    theirs, fresh = timed(partial(TSNE(perplexity=PERPLEXITY, random_state=0).fit_transform, rows))
    ours = np.median(seconds)
    print(f"A new frame: {ours:.2f} s (slowest {max(seconds):.2f} s); scikit-learn {theirs:.1f} s")
    print(f"  {theirs / ours:.1f}× faster (target: 20×). Settling takes {settling:.1f} s more.")
    trusts = [trustworthiness(rows, points) for points in (replay.pictures[frame.key][0].points, fresh)]
    print(f"Trustworthiness when settled: {trusts[0]:.4f}; scikit-learn {trusts[1]:.4f} (target: within 0.01)")
    weights, pictures = (len(pickle.dumps(one)) / 1e6 for one in (run.milestones, replay.pictures))
    print(f"{len(run.kept_epochs)} kept epochs: {weights:.1f} MB of weights, {pictures:.1f} MB of pictures", flush=True)


def in_the_browser() -> None:
    with serve() as server, chromium() as browser:
        visitor = Visitor(browser, server)
        visitor.open("embeddings", graph="Cora", pace="Full speed")
        visitor.until("timeline", "panel.props.readout === 'Best on validation'")
        visitor.until("embedding", "panel.props.settled")
        visitor.choose("Colour by", "Prediction")  # so that the graph changes with the epoch too
        visitor.page.wait_for_timeout(1500)
        stops, times = visitor.read("timeline", "panel.props.epochs.length"), []
        for step in range(1, 21):
            times.append(visitor.page.evaluate(SCRUB, 3 * step % (stops - 2)))
            visitor.page.wait_for_timeout(100)
        painted, arrived = np.transpose(times)
        print(f"Scrubbing: {np.median(painted):.0f} ms, at worst {painted.max():.0f} ms (target: 100 ms)")
        print(f"  The points end their glide after {np.median(arrived):.0f} ms.")


if __name__ == "__main__":
    in_python()
    in_the_browser()
