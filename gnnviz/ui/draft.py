"""Files that a visitor has handed over, and the corrections made so far."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from gnnviz.errors import InputError
from gnnviz.formats.assemble import Reading
from gnnviz.formats.files import File
from gnnviz.formats.options import EDGE_ROLES, NODE_ROLES, Options
from gnnviz.formats.reading import read_files


@dataclass(frozen=True)
class Draft:
    """With a `problem`, `reading` is at best a rough one, good for listing the columns to choose from."""

    files: tuple[File, ...]
    node_files: tuple[File, ...] = ()
    options: Options = field(default_factory=Options)
    reading: Reading | None = None
    problem: InputError | None = None

    def read(self) -> Draft:
        try:
            return replace(self, reading=read_files(self.files, self.node_files, self.options), problem=None)
        except InputError as problem:
            # Without its traceback, which would keep the whole parsed file in memory.
            return replace(self, reading=self.reading or self._rough(), problem=type(problem)(str(problem)))

    def corrected(self, option: str, value: Any) -> Draft:
        """A column that gets a new role loses its old one, and a table that is read anew has new columns."""
        if option in ("layout", "header", "sheet"):
            return Draft(
                self.files, self.node_files, _changed(self.options, dict.fromkeys(EDGE_ROLES) | {option: value})
            )
        rivals = next((roles for roles in (EDGE_ROLES, NODE_ROLES) if option in roles), ())
        changes: dict[str, Any] = {role: None for role in rivals if value and getattr(self.options, role) == value}
        if option in NODE_ROLES and self.options.features:
            changes["features"] = [name for name in self.options.features if name != value]
        return replace(self, options=_changed(self.options, changes | {option: value}))

    def with_nodes(self, node_files: Sequence[File]) -> Draft:
        """Choices among the old node columns go with them."""
        return Draft(self.files, tuple(node_files), _changed(self.options, dict.fromkeys((*NODE_ROLES, "features"))))

    def _rough(self) -> Reading | None:
        lenient = replace(self.options, skip_bad_rows=True, weight=False, time=False, split=False, features=False)
        with suppress(InputError):
            return read_files(self.files, self.node_files, lenient)
        return None


def _changed(options: Options, changes: dict[str, Any]) -> Options:
    return replace(options, **changes)
