"""A page as Streamlit's browser code builds it from messages."""

from dataclasses import dataclass, field

from streamlit.proto.Delta_pb2 import Delta
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


@dataclass
class Node:
    delta: Delta = field(default_factory=Delta)
    run: str = ""
    children: list = field(default_factory=list)

    def drop_all_but(self, run):
        self.children = [child for child in self.children if child.run == run]
        for child in self.children:
            child.drop_all_but(run)

    def below(self, path):
        for place, child in enumerate(self.children):
            yield (*path, place), child.delta
            yield from child.below((*path, place))


class Tree:
    def __init__(self):
        self.roots, self.run = [Node() for _ in range(4)], ""

    def hear(self, message):
        if message.HasField("new_session"):
            self.run = message.metadata.run.script_run_id
        elif message.delta.WhichOneof("type") in ("new_element", "add_block"):
            self._place(message.delta, *message.metadata.delta_path)
        elif message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
            for root in self.roots if message.metadata.run.script_run_id == self.run else []:
                root.drop_all_but(self.run)

    def shown(self):
        """By place, without the elements that take no room."""
        placed = (one for place, root in enumerate(self.roots) for one in root.below((place,)))
        return {path: delta for path, delta in placed if not delta.new_element.HasField("empty")}

    def _place(self, delta, root, *path):
        parent = self.roots[root]
        for step in path[:-1]:
            parent = parent.children[step]
            parent.run = self.run
        assert not parent.delta.HasField("new_element") and path[-1] <= len(parent.children)
        node, place = Node(delta, self.run), slice(path[-1], path[-1] + 1)
        for old in parent.children[place]:
            if delta.HasField("add_block") and old.delta.add_block.WhichOneof("type") == delta.add_block.WhichOneof(
                "type"
            ):
                node.children = old.children
        parent.children[place] = [node]
