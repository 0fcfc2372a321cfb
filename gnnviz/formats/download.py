"""Fetch a benchmark's files so that a folder never holds a partial one."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

Progress = Callable[[float], None]
CONNECT_SECONDS, READ_SECONDS = 4, 30


def download(urls: list[str], wanted: list[str], folder: Path, progress: Progress) -> None:
    """Save the files named in `wanted`, each found at one of the URLs or in a zip file there."""
    import requests  # slow to import, and seldom needed

    found: dict[str, bytes] = {}
    for done, url in enumerate(urls):
        body = io.BytesIO()
        with requests.get(url, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS)) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_content(1 << 16):
                body.write(chunk)
                progress((done + (min(1, body.tell() / size) if size else 0)) / len(urls))
        if url.endswith(".zip"):
            with zipfile.ZipFile(body) as archive:
                inside = {PurePosixPath(path).name: path for path in archive.namelist()}
                found |= {name: archive.read(inside[name]) for name in wanted}
        else:
            found[url.rpartition("/")[2]] = body.getvalue()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for name in wanted:
            Path(staging, name).write_bytes(found[name])
            Path(staging, name).replace(folder / name)
    progress(1.0)
