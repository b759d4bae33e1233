"""The programs of internal/test/gpuwork in JAX, for gpu-check.

  peer.py version   prints JAX's version
  peer.py time      reads a request, and writes the times and the results; peer.go gives the format
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # gpu-check has the card open too

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from jax import Array, lax  # noqa: E402

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")  # or f32 products would be rounded to TF32

type Pair = tuple[Array, Array]


def scan_grad(gain: Array, first: Array, xs: Array) -> tuple[Array, Pair]:
    def loss(gain: Array, first: Array) -> Array:
        def step(h: Array, x: Array) -> Pair:
            h = x * gain * h
            return h, h

        return lax.scan(step, first, xs)[1].sum() + 1

    return jax.value_and_grad(loss, (0, 1))(gain, first)


STAGES = [
    [1 / 5],
    [3 / 40, 9 / 40],
    [44 / 45, -56 / 15, 32 / 9],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
]
ERROR_WEIGHTS = [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40]
TOLERANCE = 1e-6


class Progress(NamedTuple):
    t: Array
    y: Array
    slope: Array
    h: Array
    arrived: Array


def combine(weights: Sequence[float], slopes: list[Array]) -> Array:
    return sum((w * k for w, k in zip(weights[1:], slopes[1:], strict=True) if w), weights[0] * slopes[0])


def dormand_prince(f: Callable[[Array], Array], y0: Array, end: Array) -> Array:
    """Takes the steps that package ode takes for the value. Unlike there, the derivatives have no say in them."""

    def attempt(p: Progress) -> Progress:
        final = end - p.t <= p.h
        h = jnp.where(final, end - p.t, p.h)
        slopes = [p.slope]
        for weights in STAGES:
            y = p.y + combine(weights, slopes) * h
            slopes.append(f(y))
        allowed = jnp.maximum(abs(p.y), abs(y)) * TOLERANCE + TOLERANCE
        excess = lax.stop_gradient((abs(combine(ERROR_WEIGHTS, slopes) * h) / allowed).max())
        accept = excess <= 1
        t, y, slope = (jnp.where(accept, new, old) for new, old in [(p.t + h, p.t), (y, p.y), (slopes[-1], p.slope)])
        return Progress(t, y, slope, h * jnp.clip(0.9 * excess**-0.2, 0.2, 10), accept & final)

    return lax.while_loop(lambda p: ~p.arrived, attempt, Progress(jnp.zeros_like(end), y0, f(y0), end * 1e-4, jnp.array(False))).y


def ensemble(damping: Array, start: Array, end: Array) -> tuple[Array, Pair]:
    def position(damping: Array, start: Array) -> Pair:
        x = dormand_prince(lambda y: jnp.stack([y[1], (1 - y[0] ** 2) * y[1] * damping - y[0]]), jnp.stack([start, 0.0]), end)[0]
        return x, x

    # JAX has no reverse mode for a while_loop. With two parameters, forward mode is also the cheaper.
    gradient, value = jax.vmap(jax.jacfwd(position, (0, 1), has_aux=True))(damping, start)
    return value, gradient


def kalman(drift: Array, noise: Array, ys: Array) -> tuple[Array, Pair]:
    move, stirred = jnp.array([[1.0, 1.0], [0.0, 1.0]]), jnp.array([[0.0, 0.0], [0.0, 1.0]])

    def times(a: Array, b: Array) -> Array:
        """Unlike a matrix product, this fuses with its neighbours."""
        return (a[:, :, None] * b).sum(1)

    def likelihood(drift: Array, noise: Array, ys: Array) -> Array:
        def step(belief: Pair, y: Array) -> tuple[Pair, Array]:
            mean, covariance = (move * belief[0]).sum(1), times(times(move, belief[1]), move.T) + stirred * drift
            miss, spread = y - mean[0], covariance[0, 0] + noise
            gain = covariance[0] / spread
            return (mean + gain * miss, covariance - jnp.outer(gain, covariance[0])), jnp.log(spread) + miss**2 / spread

        return lax.scan(step, (jnp.zeros(2), jnp.eye(2)), ys)[1].sum() * -0.5

    return jax.vmap(jax.value_and_grad(likelihood, (0, 1)), (0, 0, 1))(drift, noise, ys)


PROGRAMS: dict[str, Callable[..., object]] = {"ScanGrad": scan_grad, "Ensemble": ensemble, "Kalman": kalman, "Sum": jnp.sum, "Dot": jnp.dot}


def serve() -> None:
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    request = json.loads(source.readline())
    element = np.dtype(f"<f{request['Bytes']}")
    args = [jnp.asarray(np.frombuffer(source.read(element.itemsize * math.prod(s)), element).reshape(s)) for s in request["Shapes"]]
    program = jax.jit(PROGRAMS[request["Name"]]).lower(*args).compile()
    times = []
    for _ in range(request["WarmUps"] + request["Runs"]):
        start = time.perf_counter_ns()
        results = jax.block_until_ready(program(*args))
        times.append(time.perf_counter_ns() - start)
    sink.write(json.dumps({"Device": jax.devices()[0].device_kind, "Nanoseconds": times[request["WarmUps"] :]}).encode() + b"\n")
    for result in jax.tree.leaves(results):
        sink.write(np.asarray(result, element).tobytes())


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["version"]:
            print(jax.__version__)
        case ["time"]:
            serve()
        case _:
            sys.exit(__doc__)
