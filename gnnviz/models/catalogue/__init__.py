"""Every model by name. Layers are named rather than imported, so reading the catalogue needs no torch."""

from gnnviz.models.catalogue.added import added_models
from gnnviz.models.catalogue.entry import Model
from gnnviz.models.catalogue.layered import LAYERED
from gnnviz.models.catalogue.methods import METHODS

__all__ = ["ADDED", "MODELS", "Model"]
ADDED = added_models(taken=LAYERED | METHODS)
MODELS = LAYERED | METHODS | ADDED
