"""Writes the files of weights that the tests read, into the two folders that are named."""

import sys
from pathlib import Path
from typing import NamedTuple

import jax
import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

type Arrays = dict[str, np.ndarray]


class Moments(NamedTuple):
    step: np.ndarray
    mu: np.ndarray


def counting(start: int, *shape: int) -> np.ndarray:
    return np.arange(start, start + np.prod(shape), dtype=np.float32).reshape(shape)


def model() -> dict[str, object]:
    """Returns a tree with the kinds of key and node that JAX's libraries make."""
    return {
        "Dense_0": {"kernel": counting(0, 2, 3), "bias": counting(6, 3)},
        "mlp/~/linear_0": {"w": counting(9, 2, 1, 2)},
        "layers": [{"weight": counting(13, 1)}, {"weight": counting(14, 2)}],
        "state": (Moments(np.array(7, np.int32), counting(16, 1)), None, np.array([True, False])),
        "0": np.zeros((0, 3), np.float32),
        "_it's": np.array(2.5, np.float32),
    }


def flat(separator: str) -> Arrays:
    """Names the model's arrays by their keys, joined by the separator. With none, the names are keystr's own."""
    leaves, _ = jax.tree_util.tree_flatten_with_path(model())
    return {jax.tree_util.keystr(path, simple=bool(separator), separator=separator): leaf for path, leaf in leaves}


def every_type() -> Arrays:
    """Each member is named for its type. All hold 0 to 5, less 2 if they have a sign."""
    counts = np.arange(6).reshape(2, 3)
    arrays = {name: counts.astype(name) for name in ["uint8", "uint16", "uint32", "uint64"]}
    for name in ["int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]:
        arrays[name] = (counts - 2).astype(name)
    return arrays


def halves() -> Arrays:
    """Returns 16-bit floats of every exponent, each beside the float32 that it equals."""
    bits = np.array([exponent << 7 | fraction for exponent in range(512) for fraction in (0, 127)] + [1], np.uint16)
    arrays = {"float16": bits.view(np.float16), "bfloat16": bits.view(ml_dtypes.bfloat16)}
    return {f"{name}/half": a for name, a in arrays.items()} | {f"{name}/wide": a.astype(np.float32) for name, a in arrays.items()}


def main(folder: Path, embedded: Path) -> None:
    np.savez_compressed(folder / "slashes.npz", allow_pickle=False, **flat("/"))
    np.savez(folder / "keystr.npz", allow_pickle=False, **flat(""))
    save_file(flat("."), folder / "dots.safetensors", metadata={"format": "np"})
    save_file(every_type(), folder / "types.safetensors")
    np.savez_compressed(folder / "halves.npz", allow_pickle=True, **halves())
    np.savez_compressed(folder / "pickled.npz", Dense_0=np.array({"kernel": 1.0}))
    eight = np.ones(2, ml_dtypes.float8_e4m3fn)
    np.savez_compressed(folder / "float8.npz", w=eight)
    save_file({"w": eight}, folder / "float8.safetensors")
    # go:embed reaches only a package's own folder.
    save_file({"w": counting(1, 2), "b": np.array(0.5, np.float32)}, embedded / "line.safetensors")


main(Path(sys.argv[1]), Path(sys.argv[2]))
