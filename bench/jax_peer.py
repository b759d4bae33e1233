"""What the JAX peers share."""

import jax
import numpy as np


def plain(tree: object) -> object:
    """Replaces arrays with lists."""
    return jax.tree.map(lambda v: np.asarray(v).tolist(), tree)
