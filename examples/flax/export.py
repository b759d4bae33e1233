"""Trains a small Flax model of a pendulum's period, and exports it. In this folder:

    pip install flax flatbuffers
    python export.py
    go generate ./model
"""

import json
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.traverse_util import flatten_dict
from jax import Array, export

# The exported file names the Python lines that it came from. This leaves their folders out.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")

Params = dict[str, Any]


class Net(nn.Module):
    """Gives a period for each row of x, which holds a length in metres and an amplitude in radians."""

    @nn.compact
    def __call__(self, x: Array) -> Array:
        x = nn.gelu(nn.Dense(16)(x))
        x = nn.tanh(nn.LayerNorm()(nn.Dense(16)(x)))
        return nn.softplus(nn.Dense(1)(x))[:, 0]


def period(params: Params, x: Array) -> Array:
    return Net().apply({"params": params}, x)


def loss(params: Params, x: Array, measured: Array) -> Array:
    """The same as loss in model/model.go."""
    return jnp.mean((period(params, x) / measured - 1) ** 2)


def measure(x: Array, gravity: float) -> Array:
    """The exact periods, by the arithmetic-geometric mean."""
    a, b = jnp.ones(len(x)), jnp.cos(x[:, 1] / 2)
    for _ in range(5):
        a, b = (a + b) / 2, jnp.sqrt(a * b)
    return 2 * jnp.pi * jnp.sqrt(x[:, 0] / gravity) / a


def train(x: Array, measured: Array, steps: int = 4000) -> Params:
    optimiser = optax.adam(optax.cosine_decay_schedule(0.01, steps))

    def step(_: Array, carry: tuple[Params, optax.OptState]) -> tuple[Params, optax.OptState]:
        params, state = carry
        updates, state = optimiser.update(jax.grad(loss)(params, x, measured), state)
        return optax.apply_updates(params, updates), state

    params = Net().init(jax.random.key(0), x)["params"]
    return jax.lax.fori_loop(0, steps, step, (params, optimiser.init(params)))[0]


def save(path: str, tree: Params) -> None:
    """Names each array by its path, as in Dense_0/kernel, which is what weights.Load reads."""
    np.savez(path, **flatten_dict(tree, sep="/"))


def main() -> None:
    x = jax.random.uniform(jax.random.key(1), (512, 2), minval=jnp.array([0.2, 0.0]), maxval=2.0)
    params = train(x, measure(x, gravity=9.81))
    save("earth.npz", params)

    # n stays a size that each call chooses. vjp_order=1 adds JAX's own derivative, which the Go loss needs.
    rows = jax.ShapeDtypeStruct(export.symbolic_shape("n, 2"), jnp.float32)
    exported = export.export(jax.jit(period), platforms=["cpu"])(params, rows)
    Path("model/period.jax").write_bytes(exported.serialize(vjp_order=1))

    # What Flax gives, for main_test.go.
    x, measured = x[:5], measure(x[:5], gravity=3.71)
    value, grad = jax.value_and_grad(loss)(params, x, measured)
    numbers = {"x": x.ravel(), "measured": measured, "periods": period(params, x), "loss": value}
    Path("testdata/flax.json").write_text(json.dumps({name: a.tolist() for name, a in numbers.items()}) + "\n")
    save("testdata/grad.npz", grad)


if __name__ == "__main__":
    main()
