"""The held-out set, written without reading or running the diagnosis rules. Do not tune the rules on these cases.

The accepted causes are model-labelled, and were fixed before any diagnosis.
"""

from benchmarks.user_models.held_out import graphs, healthy, links, node_training, nodes  # noqa: F401 (registration)
