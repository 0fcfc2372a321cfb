"""Props for the board's matrix panel."""

import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph
from gnnviz.ui import colours
from gnnviz.ui.feeds import Props
from gnnviz.ui.formulas import numeral
from gnnviz.ui.panels import left_out, names_of

_SHADES = 255


def matrix_panel(graph: Graph, values: sp.csr_array, symbol: str, title: str, note: str, order: np.ndarray) -> Props:
    """`order` lists the nodes in the order of the rows. It may leave some out."""
    cells = values[order][:, order].tocoo()
    low, high = cells.data.min(initial=0), cells.data.max(initial=0)
    legend = _legend(cells.data[cells.data < 0]) + _legend(cells.data[cells.data > 0])
    if len(order) < values.shape[0]:
        legend.append(left_out(f"Drawn: the rows and columns of {len(order):,} of {values.shape[0]:,} nodes"))
    place, is_count = np.min_scalar_type(len(order)), low == 0 and high < 256 and not (cells.data % 1).any()
    # Each sign has its own scale and no entry fades to grey, or the degrees would drown the edges.
    share = cells.data / np.where(cells.data < 0, low, high)
    return {
        "kind": "matrix",
        "key": graph.key,
        "title": title,
        "note": note,
        "symbol": symbol,
        "names": names_of(graph, order),
        "order": order,
        "rows": cells.row.astype(place),
        "columns": cells.col.astype(place),
        "values": cells.data.astype(np.uint8) if is_count else cells.data,
        "legend": legend,
        **shaded(np.sign(cells.data) * (0.35 + 0.45 * share)),
    }


def shaded(tones: np.ndarray) -> Props:
    """The cells' colours, from tones between −1 and 1, as a byte each and the colours that those stand for."""
    shades = ((tones + 1) / 2 * (_SHADES - 1)).round().astype(np.uint8)
    return {"shades": shades, "colours": colours.diverging(np.linspace(-1, 1, _SHADES))}


def _legend(entries: np.ndarray) -> list[Props]:
    """Of entries that have one sign."""
    if not len(entries):
        return []
    ends = np.array([entries.min(), entries.max()])
    tones = np.sign(ends) * (0.35 + 0.45 * abs(ends) / abs(ends).max())
    ramp = [f"rgb{tuple(shade)}" for shade in colours.diverging(np.linspace(tones[0], tones[1], 5)).tolist()]
    low, high = (numeral(end, 3) for end in ends)
    return [{"label": low, "colour": ramp[0]}] if low == high else colours.ramp_legend("Entries", low, high, ramp)
