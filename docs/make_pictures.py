"""Take every picture of the manual from the running app: `make pictures`.

With `--review FOLDER`, it takes every page in light and dark on three graphs instead, for a look before a release.
"""

import argparse
import base64
import io
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser

from benchmarks.stopwatch import TimedVisitor
from gnnviz.ui.navigation import TITLES
from tests.browser.harness import Server, chromium, serve

FOLDER = Path(__file__).parent / "pictures"
# The graph, and the switches of the URL, that show each page at its best.
SCENES = {
    "home": {"graph": "Karate club", "home": 1},
    "graph": {"graph": "Karate club"},
    "train": {"graph": "Digits", "pace": "Full speed"},
    "matrices": {"graph": "Karate club", "matrix": "L"},
    "spectrum": {"graph": "Grid"},
    "smoothing": {"graph": "Block model"},
    "power": {"graph": "Karate club"},
    "arithmetic": {"graph": "Karate club"},
    "attention": {"graph": "Karate club"},
    "embeddings": {"graph": "Digits"},
    "explain": {"graph": "Houses"},
    "compare": {"graph": "Block model"},
    "diagnose": {"graph": "Block model"},
    "time": {"graph": "Campus"},
}
REVIEWED = ("Path", "Cora", "MUTAG")
FILM_WIDTH, FRAME_SECONDS = 1024, 0.15
EXACT_COLOURS = 32  # or the pale greys of panels and borders would merge
Frames = list[tuple[Image.Image, float]]


def settle(visitor: TimedVisitor) -> None:
    """Twice, because a run that ends can start more work."""
    for _ in range(2):
        visitor.page.wait_for_timeout(1500)
        visitor.rest(15_000)


def arrange(visitor: TimedVisitor, page: str, query: dict[str, object]) -> None:
    visitor.open("" if page == "home" else page, **query)
    settle(visitor)
    for start in visitor.page.get_by_role("button", name="Start").all() * (page == "train"):
        start.click()
        visitor.page.mouse.move(0, 0)
        settle(visitor)


@contextmanager
def filming(visitor: TimedVisitor, frames: Frames) -> Iterator[None]:
    """Adds what Chromium paints to `frames`, with the seconds that each stayed."""
    devtools, shots = visitor.page.context.new_cdp_session(visitor.page), []

    def keep(shot: dict) -> None:
        devtools.send("Page.screencastFrameAck", {"sessionId": shot["sessionId"]})
        if not shots or shot["metadata"]["timestamp"] >= shots[-1][1] + FRAME_SECONDS:
            shots.append((shot["data"], shot["metadata"]["timestamp"]))

    devtools.on("Page.screencastFrame", keep)
    devtools.send("Page.startScreencast", {"format": "png", "maxWidth": FILM_WIDTH})
    yield
    devtools.send("Page.stopScreencast")
    shots.append(("", shots[-1][1] + 1.5))
    for (data, shown), (_, replaced) in itertools.pairwise(shots):
        frames.append((Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB"), replaced - shown))


def film(visitor: TimedVisitor) -> None:
    """A GCN learns, then features over-smooth, both in real time."""
    frames: Frames = []
    visitor.open("train", graph="Digits", pace="Watch")
    settle(visitor)
    with filming(visitor, frames):
        visitor.press("Start")
        visitor.page.wait_for_timeout(9000)
    visitor.press("Stop")
    visitor.open("smoothing", graph="Block model")
    settle(visitor)
    with filming(visitor, frames):
        visitor.press("Play")
        visitor.page.wait_for_timeout(7500)
    # One palette for all, so that only what moves is stored again.
    samples = Image.new("RGB", (FILM_WIDTH, 8 * frames[0][0].height))
    for place, (image, _) in enumerate(frames[:: len(frames) // 8][:8]):
        samples.paste(image, (0, place * image.height))
    palette = samples.quantize(255 - EXACT_COLOURS, Image.Quantize.FASTOCTREE)
    commonest = sorted(samples.getcolors(2**24), reverse=True)[:EXACT_COLOURS]
    palette.putpalette(
        [part for _, colour in commonest for part in colour] + palette.getpalette()[: 3 * (255 - EXACT_COLOURS)]
    )
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image, _ in frames)
    durations = [round(1000 * seconds) for _, seconds in frames]
    first.save(FOLDER / "tour.gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def review(browser: Browser, server: Server, folder: Path) -> None:
    for graph in REVIEWED:
        visitor = TimedVisitor(browser, server)
        for page in TITLES:
            arrange(visitor, page, SCENES[page] | {"graph": graph})
            for theme in ("dark", "light"):
                visitor.page.emulate_media(color_scheme=theme)
                visitor.page.wait_for_timeout(1000)
                visitor.page.screenshot(path=folder / f"{graph}-{theme}-{page}.png")
        visitor.page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--review", type=Path, metavar="FOLDER", help="needs Cora and MUTAG in GNNVIZ_DATA")
    folder = parser.parse_args().review
    (folder or FOLDER).mkdir(exist_ok=True)
    with chromium() as browser, serve() as server:
        if folder:
            return review(browser, server, folder)
        for page in TITLES:
            arrange(visitor := TimedVisitor(browser, server), page, SCENES[page])
            Image.open(io.BytesIO(visitor.page.screenshot())).save(FOLDER / f"{page}.webp", quality=88)
            visitor.page.close()
        film(TimedVisitor(browser, server))


if __name__ == "__main__":
    main()
