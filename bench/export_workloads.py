"""Exports each workload to a folder as NAME.jax, and its inputs as NAME.npz. The exported function takes and gives lists of arrays."""

import sys
from pathlib import Path

import jax
import numpy as np
from jax import Array, export
from library_peer import Stream
from workloads_jax import WORKLOADS

jax.config.update("jax_enable_x64", True)


def write(folder: Path, name: str) -> None:
    f, inputs = WORKLOADS[name]
    leaves, tree = jax.tree.flatten(inputs(Stream()))

    def flat(args: dict[str, Array]) -> list[Array]:
        return jax.tree.leaves(f(*jax.tree.unflatten(tree, args.values())))

    args = {f"x{i:02}": leaf for i, leaf in enumerate(leaves)}
    (folder / f"{name}.jax").write_bytes(export.export(jax.jit(flat))(args).serialize())
    keys = {key: jax.random.key_data(x) for key, x in args.items() if jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key)}
    np.savez(folder / f"{name}.npz", allow_pickle=False, **(args | keys))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name in WORKLOADS:
        write(folder, name)
