"""Writes closure.jax beside this file: a function that closes over weights, within a loop."""

from pathlib import Path

import jax
import numpy as np
from jax import export

WEIGHTS = (np.arange(400, dtype=np.float32) % 7).reshape(20, 20)


def closure(x: jax.Array) -> jax.Array:
    y: jax.Array = jax.lax.fori_loop(0, 2, lambda _, x: x @ WEIGHTS, x)
    return y


if __name__ == "__main__":
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    exported = export.export(jax.jit(closure), platforms=["cpu"])(jax.ShapeDtypeStruct((20,), np.float32))
    Path(__file__).with_suffix(".jax").write_bytes(exported.serialize(vjp_order=1))
