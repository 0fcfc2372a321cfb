"""The headings that people give their columns."""

import re
from collections.abc import Iterable

_NODE = r"(node|vertex)?(n?id|name|index|label)?"
# For each role, the surest headings come first.
_EDGE = {
    "source": [
        "source",
        rf"(source|src|from|head|origin|subject|sender|citing){_NODE}|(node|id|vertex)(id)?[1a]",
        rf"start{_NODE}|(user|customer)(id)?",
    ],
    "target": [
        "target",
        rf"(target|tgt|dst|dest|destination|to|tail|object|receiver|recipient|cited){_NODE}|(node|id|vertex)(id)?[2b]",
        rf"end{_NODE}|(item|movie|product)(id)?",
    ],
    "weight": ["weight", "(edge)?weights?", "value|strength|count|rating|w|sign"],
    "relation": [
        "relation",
        "relation(ship)?(type|name|id)?|rel|predicate|e(dge)?type|interaction",
        "type|kind|label|group",
    ],
    "time": ["time", "(unix|date)?time(stamp)?(utc)?|date|createdat|ts?|year"],
}
_NODES = {
    "id": ["id", "(node|vertex)(id)?|nid", "(node|vertex)?name"],
    "names": ["(node|vertex|display|full)?name", "title"],
    "label": ["label|labels", "(node|class)label|class(name)?|target", "group|category|community|club|gt"],
    "split": ["split", "set|subset|mask"],
    "type": ["n(ode)?type", "type|bipartite|kind"],
}
_NODES["label"].append("(modularity|node)class|cluster|block|faction")


TOTAL = re.compile(r"(grand )?totals?:?|sum|all", re.IGNORECASE)


def plain(heading: str) -> str:
    """“Source ID”, “source_id” and “Source ID (text)” all become “sourceid”."""
    return re.sub(r"(?<=\w)\s*[(\[].*[)\]]$|[\W_]", "", heading[:80].lower())


def _roles(patterns: dict[str, list[str]], headings: Iterable[str]) -> dict[str, str]:
    words = [(plain(heading), heading) for heading in headings]
    roles = {}
    for role, ranked in patterns.items():
        found = (heading for pattern in map(re.compile, ranked) for word, heading in words if pattern.fullmatch(word))
        if (best := next(found, None)) is not None:
            roles[role] = best
    return roles


def edge_roles(headings: Iterable[str]) -> dict[str, str]:
    return _roles(_EDGE, headings)


def node_roles(headings: Iterable[str]) -> dict[str, str]:
    return _roles(_NODES, headings)


def names_two_sides(roles: dict[str, str]) -> bool:
    """User 1 and item 1 are different nodes."""
    source, target = plain(roles["source"]), plain(roles["target"])
    return source.startswith(("user", "customer")) and target.startswith(("item", "movie", "product"))
