"""Exports the programs that have no results to record: those with callbacks, and those that aotc must refuse."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import record  # noqa: F401  (keeps folders out of the files)
from jax import Array, export, lax
from programs import Function, Tree

jax.config.update("jax_enable_x64", True)

SCALAR = jax.ShapeDtypeStruct((), jnp.float64)
VECTOR = jax.ShapeDtypeStruct(export.symbolic_shape("n"), jnp.float64)
MATRIX = jax.ShapeDtypeStruct((3, 3), jnp.float64)


def refactor() -> Array:
    factorize = jax.ffi.ffi_call("aotc.Factorize", SCALAR, has_side_effect=True)
    return lax.while_loop(lambda x: x < 200, lambda x: x + factorize(x), jnp.zeros(()))


def callbacks(x: Array, w: Array) -> Tree:
    jax.ffi.ffi_call("aotc.Note", (), has_side_effect=True)(w)
    return jax.ffi.ffi_call("aotc.Both", (jax.ShapeDtypeStruct(x.shape, x.dtype), jax.ShapeDtypeStruct((), jnp.int32)))(x, w)


@jax.custom_vjp
def hosted(x: Array) -> Array:
    return jax.ffi.ffi_call("aotc.Value", SCALAR)(x)


hosted.defvjp(lambda x: (hosted(x), x), lambda x, dy: (dy * jax.ffi.ffi_call("aotc.Slope", SCALAR)(x),))


def logarithm(x: Array) -> Array:
    y = jnp.sin(x)
    return jnp.log(y) + 1  # makes a NaN


def eig(a: Array) -> Array:
    return jnp.linalg.eigvals(a).real  # has no kernel


def half(x: Array) -> Array:
    return (x.astype(jnp.bfloat16) * 2).astype(x.dtype)  # has no type


@jax.custom_vjp
def eig_in_vjp(a: Array) -> Array:
    return a + 1


eig_in_vjp.defvjp(lambda a: (a + 1, a), lambda a, dy: (dy * eig(a),))


def unused(x: Array, _ignored: Array, *, scale: Array) -> Array:
    return x * scale


def main(path: Path) -> None:
    checks = [export.DisabledSafetyCheck.custom_call(f"aotc.{name}") for name in ("Factorize", "Note", "Both", "Value", "Slope")]
    with zipfile.ZipFile(path, "w") as archive:

        def add(name: str, f: Function, *args: Tree, order: int = 0, platforms: Sequence[str] = ("cpu",), **kwargs: Tree) -> None:
            file = export.export(jax.jit(f), platforms=platforms, disabled_checks=checks)(*args, **kwargs).serialize(order)
            archive.writestr(zipfile.ZipInfo(f"{name}.jax"), bytes(file), zipfile.ZIP_DEFLATED, 9)

        add("refactor", refactor)
        add("callbacks", callbacks, VECTOR, SCALAR)
        add("hosted", hosted, SCALAR, order=1)
        add("logarithm", logarithm, VECTOR)
        add("eig", eig, MATRIX)
        add("half", half, VECTOR)
        add("eig_in_vjp", eig_in_vjp, MATRIX, order=1)
        add("unused", unused, MATRIX, MATRIX, scale=SCALAR, order=1)
        add("keyed", lambda key: jax.random.key_data(jax.random.fold_in(key, 1)), jax.random.key(0))
        add("bytes", lambda x: x, np.zeros(3, np.uint8))
        add("cuda", jnp.sin, VECTOR, platforms=["cuda"])
        add("everywhere", lambda a: jnp.linalg.cholesky(a), MATRIX, platforms=["tpu", "cuda", "cpu"])


if __name__ == "__main__":
    main(Path(__file__).with_suffix(".zip"))
