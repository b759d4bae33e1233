"""Writes the files that the tests of aotc import read, in the folder that is named."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, export

jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
jax.config.update("jax_traceback_in_locations_limit", 1)

Tree = Any
scope = export.SymbolicScope()


class Momentum(NamedTuple):
    steps: Tree
    velocity: Tree


class Empty(NamedTuple):
    pass


export.register_namedtuple_serialization(Momentum, serialized_name="optim.Momentum")
export.register_namedtuple_serialization(Empty, serialized_name="optim.Empty")


def spec(shape: str = "", dtype: str = "float32") -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(export.symbolic_shape(shape, scope=scope), dtype)


def save(name: str, f: Callable[..., Tree], *args: Tree, order: int = 0, **kwargs: Tree) -> None:
    path = Path(sys.argv[1], name + ".jax")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(export.export(jax.jit(f), platforms=["cpu"])(*args, **kwargs).serialize(vjp_order=order))


def predict(params: Tree, x: Array) -> Array:
    for layer in params["layers"]:
        x = x @ layer["w"] + layer["b"]
    return x * params["gain"]


def step(state: tuple[Momentum, Empty], params: Tree, x: Array) -> Tree:
    """Never reads state[0].steps, so that only the result names that field."""
    grad = jax.grad(lambda p: predict(p, x).sum())(params)
    velocity = jax.tree.map(jnp.add, state[0].velocity, grad)
    return (Momentum(jnp.int32(1), velocity), state[1]), jax.tree.map(jnp.subtract, params, velocity)


params = {"gain": spec(), "layers": [{"w": spec("d, h"), "b": spec("h")}, {"w": spec("h, 1"), "b": spec("1")}]}
save("predict", predict, params, spec("n, d"), order=1)
save("step", step, (Momentum(spec("", "int32"), params), Empty()), params, spec("n, d"))
renamed = {"gain": spec(), "layers": [{"w": spec("3, k"), "b": spec("k")}, {"w": spec("k, 1"), "b": spec("1")}]}
save("renamed", lambda params: ({"best": params}, params), renamed)
save("pair", lambda net: jax.tree.map(jnp.transpose, net), {"first": {"w": spec("3, 4")}, "second": {"w": spec("4, 2")}})

# Three versions of one file. The last has the same types as the others, in the same order, under other keys.
save("first/scale", lambda p: p["a"] - p["b"], {"a": spec(), "b": spec()})
save("body/scale", lambda p: 2 * p["a"] - p["b"], {"a": spec(), "b": spec()})
save("keys/scale", lambda p: p["c"] - p["b"], {"b": spec(), "c": spec()})


def names(g: Array, jax: Array, type: Array, type_: Array, unused: Array, *args: Array, err: Array, result: Array, **rest: Array) -> Array:
    return jnp.stack([g, jax, type, type_, *args, err, result, *(rest[key] for key in sorted(rest))])


odd = ["Names", "aot", "ctx", "float32", "len", "max", "namesProgram", "out", "two words", "λ"]
save("names", names, *[spec()] * 7, order=0, err=spec(), result=spec(), **dict.fromkeys(odd, spec()))

keys = ["", "0", "W", "_x", "a-b", "a_b", "w", "x\n//aotc:export `*/\"", "été", "重み"]
save("keys", lambda tree: (tree, None), {**dict.fromkeys(keys, spec()), "mixed": (spec("2"), spec("", "int32"), None, {})})

shapes = ["n", "2*n + 1", "floordiv(n, 2)", "mod(n, 3) + n*n", "2*b", "2*b", "size"]
save("sizes", lambda xs: jnp.concatenate(xs), [spec(shape) for shape in shapes])
save("nothing", lambda: ())

save("lacking/complex", lambda x: {"spectrum": jax.lax.complex(x, x)}, spec("n"))
save("lacking/half", lambda p: p["w"][0].astype("float32"), {"w": [spec("n", "bfloat16")]})
