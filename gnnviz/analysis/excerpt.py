"""The part of a node's arithmetic that fits on a page: its strongest messages, and a few columns of each vector."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gnnviz.analysis.arithmetic import Given, Worked

MOST_SOURCES, MOST_COLUMNS = 10, 4


class Excerpt(NamedTuple):
    """`worked` keeps the strongest of the `senders`, with their `inputs`, and its matrix keeps the rows `units`.

    `others` is what the remaining messages come to. `features` and `carrying` are the columns of the inputs and of
    the messages that count most, and `unit` is the output that is followed. `output` is what the layer itself gave,
    and `state` is what became of that, if it is hidden.
    """

    worked: Worked
    senders: int
    inputs: np.ndarray
    others: np.ndarray
    features: np.ndarray
    carrying: np.ndarray
    units: np.ndarray
    unit: int
    output: np.ndarray
    state: np.ndarray | None

    @property
    def messages(self) -> np.ndarray:
        return self.worked.scalars["c"][:, None] * self.worked.carried.toarray()

    @property
    def error(self) -> float:
        return float(abs(self.worked.lines["z"] - self.output).max())


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the values that are furthest from zero, ascending."""
    return np.sort(np.argsort(-abs(values), kind="stable")[:count])


def excerpt(given: Given, worked: Worked, unit: int | None, output: np.ndarray, state: np.ndarray | None) -> Excerpt:
    """Without a `unit`, or past the last, the one with the highest output is followed."""
    share, own = worked.scalars["c"], output[worked.columns]
    messages = sp.csr_array(worked.carried * share[:, None])
    kept = largest(abs(messages).sum(axis=1), MOST_SOURCES)
    rest = messages[np.setdiff1d(np.arange(len(share)), kept)]
    by_maximum = given.design.aggregation == "max" and rest.shape[0]
    unit = int(own.argmax()) if unit is None or unit >= len(own) else unit
    first = max(0, min(unit // MOST_COLUMNS * MOST_COLUMNS, len(own) - MOST_COLUMNS))
    units, sources = np.arange(first, min(len(own), first + MOST_COLUMNS)), worked.sources[kept]
    inputs = given.inputs[sources].toarray()
    trimmed = worked._replace(
        sources=sources,
        carried=worked.carried[kept],
        scalars={symbol: values[kept] for symbol, values in worked.scalars.items()},
        matrix=worked.matrix[units],
    )
    others = rest.max(axis=0).toarray() if by_maximum else rest.sum(axis=0)
    features = largest(abs(share[kept]) @ abs(inputs), MOST_COLUMNS)
    carrying = largest(abs(messages[kept]).sum(axis=0), MOST_COLUMNS)
    return Excerpt(trimmed, len(share), inputs, others, features, carrying, units, unit, output, state)
