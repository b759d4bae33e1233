"""Exports the programs of a module, and records what JAX gives for them.

    record.py MODULE         writes MODULE.zip
    record.py MODULE -0.9    writes MODULE-0.9.zip, with only the exports. Run this with that older JAX

For each program, the archive holds NAME.jax, and NAME.K.npz for each of its sizes. That has these lists of leaves, as x0, x1 and so on:

    x, y      the arguments and the results
    dy, dx    cotangents of the results, and the VJP for them; only if the file has a VJP
    v, jv     tangents of the arguments, and the transpose of the VJP for them, as JAX finds it
    hv        the VJP of dx by x, for the cotangents v; only if the file has a second VJP
"""

import importlib
import io
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
from jax import export
from programs import PROGRAMS, Program, Tree

jax.config.update("jax_disable_most_optimizations", True)  # compiling is most of the time
jax.config.update("jax_hlo_source_file_canonicalization_regex", r"^.*/(?=site-packages/)|^(?!.*site-packages/).*/")  # no folders

type Leaves = list[np.ndarray]

DTYPES = {"bool": np.bool_, "i32": np.int32, "i64": np.int64, "u32": np.uint32, "u64": np.uint64, "f32": np.float32, "f64": np.float64}

# The values of the named sizes, in each case.
CASES = [
    {"b": 2, "d": 3, "h": 5, "k": 4, "m": 6, "n": 7, "t": 4},
    {"b": 5, "d": 8, "h": 17, "k": 3, "m": 9, "n": 20, "t": 11},
]


def fixed(p: Program, case: int) -> Program:
    """Returns the program for the sizes of one case."""
    types = jax.tree.map(lambda text: re.sub(r"\b[a-z]\b", lambda name: str(CASES[case][name[0]]), text), p.types)
    return replace(p, types=types, constraints=())


def exported(p: Program) -> export.Exported:
    scope = export.SymbolicScope(p.constraints)

    def spec(text: str) -> jax.ShapeDtypeStruct:
        element, shape = text.removesuffix("]").split("[")
        return jax.ShapeDtypeStruct(export.symbolic_shape(shape, scope=scope), DTYPES[element])

    return export.export(jax.jit(p.function), platforms=["cpu"])(*jax.tree.map(spec, p.types))


def serialized(name: str, e: export.Exported, order: int) -> tuple[bytes, int]:
    """Returns the file with as many of the derivatives as JAX can export, and their number."""
    try:
        return bytes(e.serialize(vjp_order=order)), order
    except Exception as error:
        if order == 0:
            raise
        print(f"{name}: JAX exports no VJP of order {order}: {str(error).splitlines()[0][:100]}")
        return serialized(name, e, order - 1)


def uniform(shape: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """Has few bits, so that the archive is small."""
    return rng.uniform(-1, 1, shape).astype(np.float16)


def arguments(p: Program, case: int, rng: np.random.Generator) -> Tree:
    def draw(text: str) -> np.ndarray:
        element, sizes = text.removesuffix("]").split("[")
        shape = [eval(size, {}, CASES[case]) for size in sizes.split(",") if size]
        if element.startswith("f"):
            return uniform(shape, rng).astype(DTYPES[element])
        return rng.integers(*p.ranges.get(element, (0, 2 if element == "bool" else 3)), shape).astype(DTYPES[element])

    return jax.tree.map(draw, p.types)


def directions(like: Leaves, rng: np.random.Generator) -> Leaves:
    return [uniform(x.shape, rng).astype(x.dtype) if x.dtype.kind == "f" else np.zeros(x.shape, jax.dtypes.float0) for x in like]


def results(p: Program, case: int, order: int) -> dict[str, Leaves]:
    rng = np.random.default_rng(case)
    x, tree = jax.tree.flatten(arguments(p, case, rng))

    def run(f: Callable[[Leaves], Leaves]) -> Leaves:
        return [np.asarray(leaf) for leaf in jax.jit(f)(x)]

    def f(x: Leaves) -> Leaves:
        return jax.tree.leaves(p.function(*jax.tree.unflatten(tree, x)))

    lists = {"x": x, "y": run(f)}
    dy, v = directions(lists["y"], rng), directions(x, rng)

    def pullback(x: Leaves) -> Leaves:
        return jax.vjp(f, x)[1](dy)[0]

    if order >= 1:
        lists |= {"dy": dy, "dx": run(pullback), "v": v}
    if order >= 1 and p.forward:
        lists["jv"] = run(lambda x: jax.vjp(lambda dy: jax.vjp(f, x)[1](dy)[0], dy)[1](v)[0])
    if order >= 2:
        lists["hv"] = run(lambda x: jax.vjp(pullback, x)[1](v)[0])
    return lists


def as_npz(lists: dict[str, Leaves]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as npz:
        for name, leaves in lists.items():
            for i, leaf in enumerate(leaves):
                with npz.open(zipfile.ZipInfo(f"{name}{i}.npy"), "w") as member:
                    np.save(member, np.zeros(leaf.shape, bool) if leaf.dtype == jax.dtypes.float0 else leaf)
    return file.getvalue()


def files(name: str, p: Program, cases: range, least_order: int, with_results: bool) -> Iterator[tuple[str, bytes]]:
    jax.config.update("jax_enable_x64", p.x64)
    e = exported(p)
    file, order = serialized(name, e, p.order)
    if order < least_order:
        return
    yield f"{name}.jax", file
    if with_results:
        for case in cases if e.uses_global_constants else cases[:1]:
            yield f"{name}.{case}.npz", as_npz(results(p, case, order))
    if order < p.order and e.uses_global_constants:  # JAX has some derivatives only for fixed sizes
        for case in cases:
            yield from files(f"{name}_fixed{case}", fixed(p, case), cases[case : case + 1], order + 1, with_results)


def main(module: str, suffix: str = "") -> None:
    sys.path += os.environ.get("MORE_PACKAGES", "").split()  # last, as conda-forge has Flax only beside an older JAX
    importlib.import_module(module)
    with zipfile.ZipFile(Path(__file__).with_name(f"{module}{suffix}.zip"), "w") as archive:
        for name, p in PROGRAMS.items():
            for member, content in files(name, p, range(len(CASES)), 0, with_results=not suffix):
                archive.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED, 9)
            jax.clear_caches()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
