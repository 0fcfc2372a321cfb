"""Which points a visitor has lit, by a lasso or a search."""

from dataclasses import dataclass, field

import numpy as np

from gnnviz.ui.embeddings.items import Items
from gnnviz.ui.widgets import want

LONGEST_SEARCH = 200


@dataclass
class Choice:
    """`key` is that of the graph whose items are `lit`."""

    key: str
    lit: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    searched: bool = False

    def receive(self, items: Items, event: object) -> None:
        """`event` comes from the browser. Anything unexpected is ignored."""

        def is_item(value: object) -> bool:
            return type(value) is int and 0 <= value < len(items.names)

        match event:
            case {"lasso": list(chosen)} if all(map(is_item, chosen)):
                self.lit, self.searched = np.unique(np.array(chosen, int)), False
            case {"search": str(text)}:
                self.lit, self.searched = items.search(text[:LONGEST_SEARCH]), bool(text.strip())
            case {"pick": member} if items.graph.members and is_item(member):
                want("member", member)
