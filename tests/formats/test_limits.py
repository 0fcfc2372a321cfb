import gzip
import io

import numpy as np
import pytest

from gnnviz import InputError
from gnnviz.formats.limits import LIMITS
from tests.formats.helpers import read, zipped


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


CASES = {
    "deep.json": ("[" * 100_000, "levels of nesting"),
    "deep.gml": ("graph [ " + "a [ " * 100_000, "levels of nesting"),
    "deep.graphml": ("<graphml>" + "<a>" * 100_000, "levels of nesting"),
    "entities.graphml": ('<!DOCTYPE g [<!ENTITY a "aa">]><graphml>&a;</graphml>', "entities"),
    "claims.net": ("*Vertices 9000000000\n*Edges\n1 2", "3,000,000 nodes"),
    "claims.mtx": ("%%MatrixMarket matrix coordinate real general\n9 9 9000000000\n1 2 1", "5,000,000 edges"),
    "claims.npz": (npz(edge_index=[[0], [10**12]]), "3,000,000 nodes"),
    "astray.npz": (npz(adj_shape=[2, 2], adj_data=[1], adj_indices=[7], adj_indptr=[0, 1, 1]), "indices"),
    "features.json": ('{"1": [9000000000], "2": [1, 2]}', "100,000 features"),
    "ragged.csv": ("1,2\n" * 5000 + "1," * 9000, "30,000,000 cells"),
    "long.csv": ("1,2\n" * 7_000_000, "lines"),
    "nested.zip": (zipped({"inner.zip": zipped({"a.csv": "1,2"})}), "another zip"),
}


@pytest.mark.parametrize("name", CASES)
def test_too_much_is_refused(name):
    content, cause = CASES[name]
    with pytest.raises(InputError, match=cause):
        read(content, name)


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx", "a.npz", "a.csv.gz", "many.zip"])
def test_the_size_counts_unpacked(name, monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes", 10_000)
    rows = b"1,2\n" * 2000
    packed = {"a.csv.gz": gzip.compress(2 * rows), "many.zip": zipped({f"{i}.gz": gzip.compress(rows) for i in "ab"})}
    with pytest.raises(InputError, match="packed or unpacked"):
        read(packed.get(name, zipped({"a.csv": 2 * rows})), name)
