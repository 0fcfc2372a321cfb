"""Every control of every page, timed in Chromium, and the cold start.

Each page gets a new server and a new browser profile, so no answer is cached from another page.
"""

import argparse
import math
import sys
import time

import numpy as np
from playwright.sync_api import Browser

from benchmarks.crawler import Crawler
from benchmarks.stopwatch import Timing
from gnnviz.ui.navigation import TITLES
from tests.browser.harness import Visitor, chromium, serve

COMMAND = [sys.executable, "-c", "from gnnviz.launcher import main; main()", "--port={port}"]
TARGET_MS, COLD_STARTS, BARE_RERUNS = 200, 5, 15


def cold_start(browser: Browser) -> float:
    began = time.perf_counter()
    with serve(COMMAND) as server:
        visitor = Visitor(browser, server)
        visitor.open("")
        visitor.page.wait_for_selector(".surface[data-painted]")
        seconds = time.perf_counter() - began
        visitor.page.close()
    return seconds


def crawl(browser: Browser, source: str, page: str, brief: bool) -> list[Timing]:
    with serve([*COMMAND, source]) as server:
        crawler = Crawler(browser, server, brief)
        crawler.open("matrices" if page == "graph" else "graph")
        crawler.rest(10_000)
        crawler.page.wait_for_timeout(1500)
        server.wait_for_workers()
        crawler.click(crawler.link(TITLES[page]), "Open the page")
        crawler.rest(10_000)
        crawler.explore()
        crawler.page.close()
        assert not crawler.faults and "Traceback" not in server.log, (crawler.faults, server.log)
    return crawler.timings


def bare_rerun(browser: Browser) -> float:
    with serve([sys.executable, "-m", "streamlit", "run", "benchmarks/bare.py", "--server.port={port}"]) as server:
        crawler = Crawler(browser, server, brief=True)
        crawler.open("")
        for _ in range(BARE_RERUNS):
            crawler.click(crawler.page.get_by_text("Switch 0"), "Switch")
        crawler.page.close()
    return float(np.median([timing.first for timing in crawler.timings]))


def row(title: str, timings: list[Timing]) -> str:
    stages = np.array([timing[1:] for timing in timings]).T
    worst = max(timings, key=lambda timing: timing.first)
    median, high = np.quantile(stages[0], [0.5, 0.95], method="inverted_cdf")
    shares = " | ".join(f"{np.mean(times <= TARGET_MS):.0%}" for times in stages)
    return f"| {title} | {len(timings)} | {median:.0f} | {high:.0f} | {shares} | {worst.name}, {worst.first:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="cora", help="a graph's name or file")
    parser.add_argument("--pages", nargs="*", default=list(TITLES), choices=TITLES)
    parser.add_argument("--over", type=float, default=math.inf, metavar="MS", help="list each slower interaction")
    parser.add_argument("--brief", action="store_true", help="skip what is in folds, and most choices of a list")
    parser.add_argument("--cold", action="store_true", help="time the cold start instead")
    arguments = parser.parse_args()
    with chromium() as browser:
        if arguments.cold:
            seconds = sorted(cold_start(browser) for _ in range(COLD_STARTS))
            return print(
                f"Command to first picture (target 5 s): median {np.median(seconds):.1f} s, worst {seconds[-1]:.1f} s"
            )
        print("| Page | Interactions | Median | 95% | Pictures | Charts too | Complete | Slowest |")
        print("| --- " * 8 + "|")
        everything, before = [], bare_rerun(browser)
        for page in arguments.pages:
            everything += (timings := crawl(browser, arguments.source, page, arguments.brief))
            print(row(TITLES[page], timings), flush=True)
            for name, first, painted, complete in timings:
                if painted > arguments.over:
                    print(
                        f"    {name}: pictures {first:.0f}, charts {painted:.0f}, complete {complete:.0f}", flush=True
                    )
        print(row("All", everything))
        print(f"A bare Streamlit page reruns in {before:.0f} ms before the crawl, and {bare_rerun(browser):.0f} after.")


if __name__ == "__main__":
    main()
