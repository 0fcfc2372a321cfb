"""Files as named bytes, taken out of their archives."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gnnviz.errors import InputError
from gnnviz.formats.limits import LIMITS, require_within


class File(NamedTuple):
    """`name` is only ever shown or matched, never opened."""

    name: str
    content: bytes

    @classmethod
    def at(cls, path: Path) -> File:
        try:
            require_within("bytes", path.stat().st_size)
            with path.open("rb") as file:
                return cls(path.name, file.read(LIMITS["bytes"] + 1))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def text(self) -> str:
        """With every line ending as a line feed."""
        try:
            return io.TextIOWrapper(io.BytesIO(self.content), "utf-8-sig").read()
        except UnicodeDecodeError as error:
            raise InputError(f"{self.name} is not UTF-8 text. Save it as UTF-8 (in Excel, “CSV UTF-8”).") from error


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Libraries meet a damaged file with almost any exception. Each becomes a refusal."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")[:200]
        raise InputError(f"{name} cannot be read as {kind}: {cause or type(error).__name__}.") from error


def open_zip(file: File) -> zipfile.ZipFile:
    """Also for xlsx and npz, which are zip files."""
    with parsing(file.name, f"a {file.suffix} file"):
        archive = zipfile.ZipFile(io.BytesIO(file.content))
    require_within("bytes", sum(entry.file_size for entry in archive.infolist()))
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in archive.infolist()):
        raise InputError(f"{file.name} uses an unusual compression. Zip it again with the default one.")
    return archive


def is_clutter(path: str) -> bool:
    """What lies beside the data in a folder or an archive."""
    name = PurePosixPath(path).name.lower()
    return name.startswith((".", "readme", "licen", "meta.", "ent.", "~$")) or name.endswith(
        (".md", ".pdf", ".png", ".py")
    )


def unpack(files: Iterable[File]) -> list[File]:
    unpacked: list[File] = []
    size = 0
    for file in files:
        if file.suffix == ".gnnviz":
            raise InputError(f"{file.name} is a workspace. Open it on its own, or in Python with gnnviz.restore.")
        for member in _members(file) if file.suffix == ".zip" else [file]:
            unpacked.append(_gunzipped(member))
            require_within("bytes", size := size + len(unpacked[-1].content))
            require_within("files", len(unpacked))
    return unpacked


def _members(file: File) -> Iterator[File]:
    with open_zip(file) as archive, parsing(file.name, "a zip file"):
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
            if entry.filename.lower().endswith(".zip"):
                raise InputError(f"{file.name} holds another zip file. Unpack the outer one first.")
            if not entry.is_dir() and not is_clutter(entry.filename):
                yield File(PurePosixPath(entry.filename).name, archive.open(entry).read(entry.file_size))


def _gunzipped(file: File) -> File:
    if file.suffix != ".gz":
        return file
    try:
        return File(file.name[:-3], gzip.GzipFile(fileobj=io.BytesIO(file.content)).read(LIMITS["bytes"] + 1))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file.name} is not a complete gzip file.") from error
