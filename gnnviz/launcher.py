"""The `gnnviz` command, and `gnnviz.show`."""

import argparse
import atexit
import os
import pickle
import socket
import subprocess
import sys
from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import psutil

from gnnviz.diagnosis.diagnose import portable
from gnnviz.diagnosis.probe.probed_run import AnyRun
from gnnviz.errors import InputError, require_whole
from gnnviz.formats.load import load
from gnnviz.training.cluster import SETTING
from gnnviz.ui import opening
from gnnviz.workspace.file import SUFFIX, Workspace, as_workspace, restore

EVERY_ADDRESS, CLASS_PORT = "0.0.0.0", 8501
_PACKAGE = Path(__file__).parent
# A wheel carries the app inside the package; a checkout has it one folder up.
APP = _PACKAGE / "site" / "app.py" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent / "app.py"


def main() -> None:
    parser = argparse.ArgumentParser("gnnviz", description="Open gnnviz in your browser.")
    parser.add_argument("file", nargs="?", metavar="FILE", help="a graph file, a workspace, or a name such as cora")
    parser.add_argument("--port", type=int, metavar="N", help="by default the first free port from 8501")
    parser.add_argument("--classroom", action="store_true", help="serve all who can reach this computer; all see FILE")
    parser.add_argument("--address", type=ip_address, help="with --classroom, listen on this address alone")
    parser.add_argument("--cluster", metavar="SCHEDULER", help="train on a Dask cluster, such as tcp://host:8786")
    arguments = parser.parse_args()
    if arguments.address and not arguments.classroom:
        parser.error("--address needs --classroom")
    if arguments.cluster:
        os.environ[SETTING] = arguments.cluster
    try:
        _require_port(arguments.port)
        workspace = _workspace(arguments.file)
    except InputError as problem:
        parser.exit(2, f"gnnviz: {problem}\n")
    if arguments.classroom:
        _serve_class(workspace, arguments.port or CLASS_PORT, str(arguments.address or EVERY_ADDRESS))
    else:
        _serve(workspace, arguments.port)


def show(subject: Any = None, *, port: int | None = None, wait: bool | None = None) -> subprocess.Popen[bytes]:
    """Open the app on runs, a workspace, or anything that `load` accepts.

    A script waits until the server is stopped; a notebook or prompt goes on at once. The server is the
    returned process, and it ends with the caller.
    """
    _require_port(port)
    workspace = _workspace(subject)
    command = "import pickle, sys, gnnviz.launcher as l; l._serve(*pickle.load(sys.stdin.buffer))"
    server = subprocess.Popen([sys.executable, "-c", command], stdin=subprocess.PIPE)
    atexit.register(server.terminate)
    assert server.stdin
    with server.stdin as pipe:
        pickle.dump((workspace, port), pipe)
    if not hasattr(sys, "ps1") if wait is None else wait:
        server.wait()
    return server


def _require_port(port: int | None) -> None:
    if port is not None:
        require_whole("port", port, 1, 65535)


def _workspace(subject: Any) -> Workspace | None:
    if subject is None:
        return None
    if isinstance(subject, str | os.PathLike) and os.fspath(subject).lower().endswith(SUFFIX):
        return restore(subject)
    is_saveable = isinstance(subject, Workspace | AnyRun) or (
        isinstance(subject, list) and subject and isinstance(subject[0], AnyRun)
    )
    workspace = as_workspace(subject if is_saveable else load(subject))
    return replace(workspace, runs=[portable(run) for run in workspace.runs])


def _serve_class(workspace: Workspace | None, port: int, address: str) -> None:
    hosts = [address]
    if ip_address(address).is_unspecified:
        own = [one.address for card in psutil.net_if_addrs().values() for one in card if one.family == socket.AF_INET]
        hosts = [host for host in own if not ip_address(host).is_loopback] or own
    links = [f"http://{f'[{host}]' if ':' in host else host}:{port}" for host in hosts]
    print(f"Your class opens {' or '.join(links)}\nThere is no password. Press Ctrl-C to stop.", flush=True)
    # Streamlit's own welcome would ask a site on the internet for this computer's address.
    _serve(workspace, port, f"--server.address={address}", "--server.headless=true", "--logger.hideWelcomeMessage=true")


def _serve(workspace: Workspace | None, port: int | None, *options: str) -> None:
    from streamlit.web import cli

    if workspace:
        opening.graph, opening.runs, opening.settings = workspace.graph, workspace.runs, workspace.settings
    cli.main(["run", str(APP), *[f"--server.port={port}"] * bool(port), *options], prog_name="streamlit")
