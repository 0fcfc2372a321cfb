"""A benchmark of `gnnviz.diagnose` on common mistakes in PyG models, and on healthy models.

The cases of this package are the tuning set, and those of `held_out` the held-out set. Each bug has a twin, which is
the same case without the mistake. The accepted causes are model-labelled.
"""
