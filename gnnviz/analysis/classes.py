"""How well the classes can be read off a state. Test labels are never looked at."""

import warnings

import numpy as np

from gnnviz.graphs.graph import Split
from gnnviz.late import late
from gnnviz.models.undefined import Undefined

PROBE_PENALTIES = (1000.0, 100.0, 10.0, 1.0, 0.1)
_ROUNDING = 1e-12


def standardised(state: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These rows, with each column given mean 0 and variance 1 over all rows."""
    centre, spread = state.mean(axis=0), state.std(axis=0)
    # A column that varies by rounding alone must not be blown up into a signal.
    spread[spread <= _ROUNDING * abs(centre)] = np.inf
    return (state[rows] - centre) / spread


def probe_accuracy(state: np.ndarray, classes: np.ndarray, split: Split, metric: str = "accuracy") -> float:
    """Validation `metric` of the best of a few logistic regressions fitted to the training rows.

    Columns are standardised first; otherwise the probe's own penalty fakes a collapse.
    """
    if not len(split.validation) or len(np.unique(classes[split.train])) < 2:
        return Undefined("it needs validation nodes, and training nodes of two classes")
    train, validation = np.split(standardised(state, np.r_[split.train, split.validation]), [len(split.train)])
    if train.shape[1] > len(train):  # the penalised optimum lies in the span of the training rows
        basis = np.linalg.qr(train.T)[0]
        train, validation = train @ basis, validation @ basis
    regression = late("sklearn.linear_model").LogisticRegression
    with warnings.catch_warnings(action="ignore", category=late("sklearn.exceptions").ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")  # few labels a class are meant
        probes = [regression(alpha=alpha, max_iter=300).fit(train, classes[split.train]) for alpha in PROBE_PENALTIES]
    true, metrics = classes[split.validation], late("sklearn.metrics")
    if metric == "auc":
        return max(float(metrics.roc_auc_score(true, probe.decision_function(validation))) for probe in probes)
    if metric == "macro_f1":
        return max(float(metrics.f1_score(true, probe.predict(validation), average="macro")) for probe in probes)
    return max(float(np.mean(probe.predict(validation) == true)) for probe in probes)


def class_separation(state: np.ndarray, classes: np.ndarray, split: Split) -> float:
    """The share of the variance that lies between the classes' means, over training and validation rows."""
    known = np.r_[split.train, split.validation]
    rows, of_row = state[known], classes[known]
    centred = rows - rows.mean(axis=0)
    total = np.vdot(centred, centred)
    if total <= _ROUNDING**2 * np.vdot(rows, rows):
        return Undefined("all rows are the same")
    groups = (centred[of_row == index] for index in np.unique(of_row))
    return float(sum(len(group) * np.sum(group.mean(axis=0) ** 2) for group in groups) / total)
