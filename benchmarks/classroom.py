"""200 runs in a row on one server; then a class of 30, each training on their own graph and acting once in 5 s.

One of the class is a real Chromium tab. The others speak the same protocols without drawing, because 30 tabs would
use up the computer by themselves. An action counts as shown once the page is redrawn and the board has its result.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from contextlib import AsyncExitStack

import numpy as np
from playwright.sync_api import Error as BrowserError

import gnnviz
from gnnviz.graphs.drawing import from_drawing
from tests.browser.harness import Server, Visitor, chromium, serve
from tests.serving.pupil import CLASSROOM, Pupil, arrive, drawing_of, link_of

PERIOD = 5.0
Times = dict[str, list[float]]


async def act(pupil: Pupil, turn: int) -> str:
    """The next thing in a round of the Train page, in which a run is under way most of the time."""
    epoch = pupil.epoch
    if turn % 8 == 7:
        model = "GAT" if "Train GCN" in pupil.text else "GCN"
        await pupil.set("Model", model)
        await pupil.until(lambda: pupil.epoch is not None and f"Train {model}" in pupil.text)
        return "Choose a model"
    if "Pause" in pupil.widgets and turn % 8 == 2:
        await pupil.press("Pause")
        await pupil.until(lambda: pupil.status != "running")
        return "Pause"
    if "Pause" in pupil.widgets:
        await pupil.set("Learning rate", 0.01 + turn / 1e4)
        return "Change a setting"
    if "Resume" in pupil.widgets and turn % 8 == 3:
        await pupil.press("Step")
        await pupil.until(lambda: pupil.epoch != epoch or pupil.status == "finished")
        return "Step"
    label = next(label for label in ("Resume", "Start", "Train again") if label in pupil.widgets)
    await pupil.press(label)
    await pupil.until(lambda: pupil.status == "finished" or pupil.epoch not in (None, 0, epoch * (label == "Resume")))
    return "Start or resume"


async def attend(pupil: Pupil, first: float, last: float, turn: int, times: Times) -> None:
    for due in np.arange(first, last, PERIOD):
        await asyncio.sleep(due - time.monotonic())
        began = time.monotonic()
        times[await act(pupil, turn := turn + 1)].append(time.monotonic() - began)


def attend_in_chromium(server: Server, number: int, seconds: float, ready: list[float], times: Times) -> list[str]:
    with chromium() as browser:
        visitor = Visitor(browser, server)
        visitor.open("train", s=link_of(number))
        visitor.painted("embedding", 0)
        ready.append(time.monotonic())
        for due in np.arange(ready[0] + 1, ready[0] + seconds, PERIOD):
            visitor.page.wait_for_timeout(max(0, 1000 * (due - time.monotonic())))
            button = visitor.page.locator(".st-key-heading .primary").first
            label, shown = button.inner_text().split("\n")[-1], visitor.panel("graph").get_attribute("data-painted")
            began = time.monotonic()
            try:
                button.dispatch_event("click")
                if label == "Pause":
                    visitor.until("status", "panel.props.stamp !== 'running'")
                else:
                    visitor.until("graph", f"panel.props.stamp > 0 && panel.props.stamp !== {shown}")
            except BrowserError as error:
                visitor.faults.append(str(error))
            times["In Chromium"].append(time.monotonic() - began)
        return visitor.faults


def cpu_seconds(server: Server) -> np.ndarray:
    groups = [server.process], server.workers()
    return np.array([sum(sum(process.cpu_times()[:2]) for process in group) for group in groups])


async def lesson(server: Server, visitors: int, seconds: float, real: bool) -> None:
    times: Times = defaultdict(list)
    strangers, ready = set[str](), list[float]()
    async with AsyncExitStack() as stack:
        pupils = []
        for number in range(visitors - real):
            pupils.append(pupil := await stack.enter_async_context(arrive(server, query=f"s={link_of(number)}")))
            await pupil.until(lambda pupil=pupil: pupil.epoch == 0)
            own = {node["name"] for node in drawing_of(number)["nodes"]}
            pupil.heard = lambda pupil, own=own: strangers.update(set(pupil.panels["graph"]["scene"]["names"]) - own)
        tab = real and asyncio.create_task(asyncio.to_thread(attend_in_chromium, server, 99, seconds, ready, times))
        while tab and not ready and not tab.done():
            await asyncio.sleep(0.1)
        start, before, frames = time.monotonic(), cpu_seconds(server), sum(pupil.frames for pupil in pupils)
        offsets = np.random.default_rng(0).uniform(0, PERIOD, len(pupils))
        await asyncio.gather(
            *(
                attend(one, start + offsets[place], start + seconds, place % 6, times)
                for place, one in enumerate(pupils)
            )
        )
        took, used = time.monotonic() - start, cpu_seconds(server) - before
        frames = sum(pupil.frames for pupil in pupils) - frames
        faults = [fault for pupil in pupils for fault in pupil.faults] + (await tab if tab else [])
        scores = await asyncio.gather(*map(final_curve, pupils))
    alone = [gnnviz.train(from_drawing(drawing_of(number)), "mlp") for number in range(len(pupils))]
    wrong = sum(not np.allclose(curve, run.history["train_loss"]) for curve, run in zip(scores, alone, strict=True))
    print("| Action | Times | Median | 95% | Slowest |\n| --- | --- | --- | --- | --- |")
    every = np.concatenate(list(times.values()))
    for name, each in [*sorted(times.items()), ("All", every)]:
        print(f"| {name} | {len(each)} |", " | ".join(f"{s:.2f} s" for s in np.percentile(each, [50, 95, 100])), "|")
    print(f"\n{visitors} visitors: {np.mean(every <= 1):.1%} of actions shown within 1 s (target 95%)")
    print(f"Errors: {len(faults) + server.log.count('Traceback')} (target 0)", *faults[:3])
    print(f"Others' nodes seen: {len(strangers)}; runs that differ from the same run alone: {wrong} (target 0)")
    print(f"Frames a second for each visitor: {frames / took / len(pupils):.1f}")
    print("Cores used: {:.2f} by the server, {:.2f} by workers\n".format(*used / took), flush=True)


async def final_curve(pupil: Pupil) -> np.ndarray:
    """The whole class trains one more model at once."""
    await pupil.set("Pace", "Full speed")
    await pupil.set("Model", "MLP")
    await pupil.press("Start")
    await pupil.until(lambda: pupil.status == "finished")
    return pupil.curve("loss")


async def in_a_row(server: Server, runs: int) -> None:
    memory = []
    async with arrive(server, query="pace=Full+speed") as pupil:
        await pupil.set("Epochs", 50)
        for seed in range(runs):
            pupil.enter("Seed", seed + 1)  # for the next run
            await pupil.press("Start")
            await pupil.until(lambda: pupil.status == "finished" and "Pause" not in pupil.widgets)
            memory.append([process.memory_info().rss / 1e6 for process in (server.process, *server.workers())])
    marks = [runs * quarter // 4 for quarter in range(1, 5)]
    print("| Memory after run |", " | ".join(map(str, marks)), "|\n|", " --- |" * 5)
    for name, sizes in (("Server", np.array(memory)[:, 0]), ("Workers", np.array(memory)[:, 1:].sum(axis=1))):
        print(f"| {name} |", " | ".join(f"{sizes[mark - 1]:.0f} MB" for mark in marks), "|")
    print("Target: flat, once the visitor's 24 kept runs are there\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--no-browser", action="store_true")
    asked = parser.parse_args()
    with serve(CLASSROOM) as server:
        if asked.runs:
            asyncio.run(in_a_row(server, asked.runs))
        if asked.visitors:
            asyncio.run(lesson(server, asked.visitors, asked.seconds, not asked.no_browser))


if __name__ == "__main__":
    main()
