"""The programs of internal/test/gpuwork in JAX, for gpu-check. peer.go gives the format of what it reads and writes."""

import json
import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO, NamedTuple

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # gpu-check has the card open too
os.environ["NVIDIA_TF32_OVERRIDE"] = "0"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
import workloads_jax  # noqa: E402
from jax import Array, lax  # noqa: E402
from jax.scipy.linalg import solve_triangular  # noqa: E402
from library_peer import Stream  # noqa: E402
from workloads_jax import WORKLOADS, both  # noqa: E402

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


def eigh(a: Array) -> Pair:
    values, vectors = jnp.linalg.eigh(a)
    return values, abs(vectors)


def svd(a: Array) -> tuple[Array, Array, Array]:
    u, s, vt = jnp.linalg.svd(a, full_matrices=False)
    return abs(u), s, abs(vt)


def fft(re: Array, im: Array) -> Pair:
    y = jnp.fft.fft(lax.complex(re, im))
    return y.real, y.imag


def conv(x: Array, kernel: Array) -> Array:
    return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))


type Program = Callable[..., object]

# A program's name here is its part before any slash.
PROGRAMS: dict[str, Program] = {
    "ScanGrad": scan_grad,
    "Ensemble": ensemble,
    "Kalman": kalman,
    "Sum": jnp.sum,
    "SumRows": lambda x: x.sum(1),
    "SumColumns": lambda x: x.sum(0),
    "CumSum": jnp.cumsum,
    "Sort": jnp.sort,
    "SortRows": jnp.sort,
    "Set": lambda x, v, at: x.at[at].set(v),
    "AddAt": lambda x, v, at: x.at[at].add(v),
    "WeightGradient": lambda x, dy: x.T @ dy,
    "Dot": jnp.matmul,
    "Cholesky": jnp.linalg.cholesky,
    "SolveLower": partial(solve_triangular, lower=True),
    "LogDet": jnp.linalg.slogdet,
    "QR": jnp.linalg.qr,
    "Eigh": eigh,
    "SVD": svd,
    "FFT": fft,
    "Conv": conv,
    "ConvGradient": jax.grad(lambda x, kernel: jnp.square(conv(x, kernel)).sum(), (0, 1)),
}

# These workloads take sizes, which are constants to JAX.
WITH_SIZES: dict[str, Callable[..., Program]] = {
    "sinkhorn": lambda steps: both(partial(workloads_jax.sinkhorn, steps=steps)),
    "wave": lambda steps: both(partial(workloads_jax.wave, steps=steps)),
    "greeks": lambda paths, steps: both(partial(workloads_jax.asian_call, key=jax.random.key(0), paths=paths, steps=steps)),
}


def twin(name: str, dims: list[int]) -> Program:
    """Returns a function that takes each array on its own."""
    if name in WITH_SIZES:
        return WITH_SIZES[name](*dims)
    if name not in WORKLOADS:
        return PROGRAMS[name]
    f, inputs = WORKLOADS[name]
    tree = jax.tree.structure(inputs(Stream()))
    return lambda *leaves: f(*jax.tree.unflatten(tree, leaves))


TYPES = {"bool": "?", "i32": "<i4", "i64": "<i8", "u32": "<u4", "u64": "<u8", "f32": "<f4", "f64": "<f8"}


def answer(line: bytes, source: BinaryIO, sink: BinaryIO) -> None:
    request = json.loads(line)
    name, args = request["Name"].partition("/")[0], []
    for arg in request["Args"]:
        element = np.dtype(TYPES[arg["Type"]])
        args.append(jnp.asarray(np.frombuffer(source.read(element.itemsize * math.prod(arg["Shape"])), element).reshape(arg["Shape"])))
    # Left to itself, XLA may write a product of its own in place of cuBLAS's.
    options: dict[str, str | bool] = {"xla_gpu_enable_triton_gemm": False} if name == "Dot" else {}
    program = jax.jit(twin(name, request["Dims"])).lower(*args).compile(options)

    warm_ups, began = request["WarmUps"], time.perf_counter_ns()
    times: list[int] = []
    while len(times) <= warm_ups or len(times) < warm_ups + request["Runs"] and time.perf_counter_ns() - began < request["Enough"]:
        start = time.perf_counter_ns()
        results = jax.block_until_ready(program(*args))
        times.append(time.perf_counter_ns() - start)

    arrays = [np.asarray(x, TYPES[like["Type"]]) for x, like in zip(jax.tree.leaves(results), request["Results"], strict=True)]
    if (shapes := [list(a.shape) for a in arrays]) != [like["Shape"] for like in request["Results"]]:
        sys.exit(f"the twin's results have the shapes {shapes}")
    sink.write(json.dumps({"Nanoseconds": times[warm_ups:]}).encode() + b"\n")
    for a in arrays:
        sink.write(a.tobytes())
    sink.flush()


if __name__ == "__main__":
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}", flush=True)
    while request := sys.stdin.buffer.readline():
        answer(request, sys.stdin.buffer, sys.stdout.buffer)
