import io

import numpy as np
import pytest

from gnnviz import InputError
from tests.formats.helpers import read

EDGES = np.array([[0, 1, 2], [1, 2, 0]])


def read_npz(**arrays):
    np.savez(content := io.BytesIO(), **{"edge_index": EDGES} | arrays)
    return read(content.getvalue(), "graph.npz")


def test_names_as_bytes_are_utf8_and_labels_that_do_not_fit_are_noted():
    reading = read_npz(node_names=np.array([name.encode() for name in "äöü"]), y=[0.5, 1.5, 2.25])
    assert reading.graph.names == ("ä", "ö", "ü") and "labels are not used" in reading.notes[-1]


@pytest.mark.parametrize(
    ("arrays", "words"),
    [({"edge_index": EDGES.astype(str)}, "node numbers"), ({"train_mask": [0, 1]}, "true or false for each")],
    ids=["named ends", "indices for a mask"],
)
def test_arrays_in_another_convention_are_refused_by_name(arrays, words):
    with pytest.raises(InputError, match=words):
        read_npz(**arrays)
