"""The classroom command, on loopback, with visitors that speak a browser's protocols."""

import asyncio
import sys
from unittest.mock import Mock

import aiohttp
import numpy as np
import pytest

import gnnviz
from gnnviz import launcher
from gnnviz.graphs.drawing import from_drawing
from gnnviz.workspace.store import Store
from tests.browser.harness import serve
from tests.serving.pupil import CLASSROOM, arrive, drawing_of, link_of


async def train(pupil):
    await pupil.press("Start")
    await pupil.until(lambda: pupil.status == "finished" and "Train again" in pupil.widgets)
    return pupil.curve("loss")


def test_visitors_stay_apart_the_absent_are_reclaimed_and_a_kill_loses_no_finished_work(tmp_path, monkeypatch):
    monkeypatch.setenv("GNNVIZ_HOME", str(tmp_path))
    cookies = [{"gnnviz_visitor": digit * 64} for digit in "012"]
    sweep_view = "lab=Sweep&graph=Karate+club"

    async def leaves_a_run_going(server, other):
        async with arrive(server, query="pace=Slow", cookies=cookies[2]) as pupil:
            await pupil.press("Start")
            await pupil.until(lambda: pupil.epoch)
        async with asyncio.timeout(45):
            while not (runs := list(Store("2" * 64).runs())):
                await asyncio.sleep(0.2)
            while (await status_of(server, pupil.feed)) != 404:
                await other.act()  # Streamlit holds on to the session that it served last
                await asyncio.sleep(0.2)
        assert runs[0].status == "paused" and 0 < runs[0].epoch < runs[0].spec.epochs

    async def before(server):
        links = [f"pace=Full+speed&s={link_of(number)}" for number in (0, 1)]
        async with (
            arrive(server, query=links[0], cookies=cookies[0]) as ada,
            arrive(server, query=links[1], cookies=cookies[1]) as bob,
        ):
            curves = await asyncio.gather(train(ada), train(bob))
            for number, pupil in enumerate((ada, bob)):
                own = drawing_of(number)
                assert pupil.panels["graph"]["scene"]["names"] == [node["name"] for node in own["nodes"]]
                assert np.array_equal(curves[number], gnnviz.train(from_drawing(own)).history["train_loss"])
                assert pupil.text.count("GCN, 2 layers") == 1
            await leaves_a_run_going(server, bob)
            async with arrive(server, "smoothing", sweep_view, cookies[1]) as sweeper:
                await sweeper.until(lambda: sweeper.panels["train"].get("stamp", 0) >= 2)
                await ada.set("Model", "MLP")
                await ada.press("Start")
                await ada.until(lambda: ada.status == "finished")
                swept = sweeper.panels["train"]["stamp"]
                server.process.kill()
            return ada.curve("loss"), swept

    async def after(server, curve, swept):
        async with arrive(server, cookies=cookies[0]) as ada, arrive(server) as stranger:
            assert ada.status == "finished" and np.array_equal(ada.curve("loss"), curve) and "GCN, 2 layers" in ada.text
            assert stranger.status == "ready" and "Trained here" not in stranger.text
        async with arrive(server, "smoothing", sweep_view, cookies[1]) as sweeper:
            assert sweeper.panels["train"]["stamp"] >= swept and sweeper.status in ("stopped", "finished")

    with serve(CLASSROOM, GNNVIZ_HOME=str(tmp_path), STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="5") as server:
        seen = asyncio.run(before(server))
        assert f"Your class opens {server.url}" in server.log and "Traceback" not in server.log
    with serve(CLASSROOM, GNNVIZ_HOME=str(tmp_path)) as server:
        asyncio.run(after(server, *seen))


async def status_of(server, path):
    async with aiohttp.request("GET", f"{server.url}/{path}") as response:
        return response.status


@pytest.mark.parametrize(("arguments", "addresses"), [([], []), (["--classroom"], ["--server.address=0.0.0.0"])])
def test_only_the_classroom_option_asks_for_more_than_loopback(monkeypatch, arguments, addresses):
    monkeypatch.setattr("streamlit.web.cli.main", start := Mock())
    monkeypatch.setattr(sys, "argv", ["gnnviz", *arguments])
    launcher.main()
    assert [option for option in start.call_args.args[0] if "address=" in option] == addresses
