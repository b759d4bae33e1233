"""The programs of examples/five/five.go in JAX.

  five_jax.py cases SEED   inputs and right results (computed in float64), one JSON object a line
  five_jax.py serve        answers cmd/bench with results and times, compiled once and waited for: JAX at its best
  five_jax.py compile      compiles the five and exits
  five_jax.py leak         memory growth when closures are made afresh for each call, as users write them
"""

import functools
import gc
import json
import sys
import time
import warnings
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental import io_callback
from jax.typing import ArrayLike
from jax_peer import plain
from peer_protocol import Input, serve

warnings.simplefilter("ignore")
import jaxopt  # noqa: E402  (warns on import)

jax.config.update("jax_enable_x64", True)
CALLBACKS = 200

type Params = dict[str, Array]
type Program = Callable[..., object]


def hessian(x: ArrayLike) -> Array:
    return jax.hessian(lambda x: jnp.square(x).mean())(x)


def scan_grad(p: Params, xs: Array) -> tuple[Array, Params]:
    def loss(p: Params) -> Array:
        def step(h: Array, x: Array) -> tuple[Array, Array]:
            h = x * p["Gain"] * h
            return h, h

        return lax.scan(step, p["H0"], xs)[1].sum() + 1

    return jax.value_and_grad(loss)(p)


def refactor() -> ArrayLike:
    like = jax.ShapeDtypeStruct((), jnp.float64)
    one = np.float64(1)
    return lax.while_loop(lambda x: x < CALLBACKS, lambda x: x + io_callback(lambda _: one, like, x), 0.0)


def pick(i: ArrayLike, x: Array, y: Array) -> Array:
    return lax.switch(i, [lambda: x, lambda: y])


def fit(x0: Array, target: Array) -> Array:
    return jaxopt.LBFGS(lambda x, t: jnp.square(x - t).sum(), maxiter=100).run(x0, target).params


def cases(seed: int) -> None:
    rng = np.random.default_rng(seed)

    def rand(*shape: int) -> Array:  # exact in float32
        return jnp.asarray(rng.integers(200, 312, shape) / 256)

    def size(low: int, high: int) -> int:
        return int(rng.integers(low, high))

    def emit(name: str, inputs: object, outputs: object) -> None:
        print(json.dumps({"export": name, "input": plain(inputs), "output": plain(outputs)}))

    for shape in (8, 4), (1, 1), (size(2, 5), size(5, 8)):
        x = rand(*shape)
        emit("Hessian", {"x": x}, {"h": hessian(x)})
    for t, b, h in (1, 1, 1), (size(5, 12), 3, size(17, 23)), (size(30, 40), 1, size(65, 70)):
        p, xs = {"Gain": rand(b, h), "H0": rand(b, h)}, rand(t, b, h)
        loss, grad = scan_grad(p, xs)
        emit("ScanGrad", {"p": p, "xs": xs}, {"loss": loss, "grad": grad})
    for i, d in (0, 1), (1, 100):
        x, y = rand(d), rand(d)
        emit("Pick", {"i": i, "x": x, "y": y}, {"picked": pick(i, x, y)})
    n, d = size(18, 30), size(3, 7)
    items = {"Kind": jnp.asarray(rng.integers(0, 2, n)), "X": rand(n, d), "Y": rand(n, d)}
    emit("PickEach", {"items": items}, {"picked": jax.vmap(pick)(items["Kind"], items["X"], items["Y"])})
    for n, target in (1, 0.0), (1, float(size(1, 10))), (size(9, 40), -2.5):
        emit("Fit", {"x0": np.zeros(n), "target": target}, {"x": np.full(n, target), "converged": True})


def workloads(array: Callable[..., object]) -> dict[str, tuple[Program, Callable[[], list[object]]]]:
    """Each program, and what makes its arguments at the size at which its leak was reported."""
    return {
        "Hessian": (hessian, lambda: [array(8, 4)]),
        "ScanGrad": (scan_grad, lambda: [{"Gain": array(300, 400), "H0": array(300, 400)}, array(200, 300, 400)]),
        "Refactor": (refactor, lambda: []),
        "Pick": (pick, lambda: [jnp.int32(1), array(100), array(100)]),
        "Fit": (fit, lambda: [jnp.zeros(1), jnp.asarray(3.0)]),
    }


def best_ns(f: Program, args: list[object]) -> float:
    """The lowest mean over five batches of at least 0.1 s."""
    jax.block_until_ready(f(*args))
    means = []
    for _ in range(5):
        calls, start = 0, time.perf_counter_ns()
        while (spent := time.perf_counter_ns() - start) < 1e8:
            jax.tree.leaves(f(*args))[0].block_until_ready()
            calls += 1
        means.append(spent / calls)
    return min(means)


jitted = functools.cache(jax.jit)


def evaluate(_: str, name: str, given: Input) -> tuple[object, list[int]]:
    """Each array argument repeats the next of the given patterns. The output is the result's leaves, each flat."""
    patterns = iter(given["patterns"])
    program, make = workloads(lambda *shape: jnp.asarray(np.resize(np.asarray(next(patterns), np.float32), shape)))[name]
    f, args = jitted(program), make()
    return [np.ravel(leaf).tolist() for leaf in jax.tree.leaves(f(*args))], [round(best_ns(f, args))]


def compile_all() -> None:
    for f, make in workloads(lambda *shape: jax.ShapeDtypeStruct(shape, jnp.float32)).values():
        jax.jit(f).lower(*make()).compile()


def leaks() -> None:
    import psutil

    def resident() -> int:
        gc.collect()
        return psutil.Process().memory_info().rss

    calls = {"Hessian": 300, "ScanGrad": 10, "Refactor": 20, "Pick": 200, "Fit": 10}
    rng = np.random.default_rng(0)
    for name, (f, make) in workloads(lambda *shape: jnp.asarray(rng.uniform(0.9, 1.1, shape), jnp.float32)).items():
        args = make()
        for _ in range(2):
            jax.block_until_ready(f(*args))
        before = resident()
        for _ in range(calls[name]):
            jax.block_until_ready(f(*args))
        print(f"{name}: {(resident() - before) / calls[name] / 1e3:.0f} kB a call over {calls[name]} calls")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["cases", seed]:
            cases(int(seed))
        case ["serve"]:
            serve(["five"], evaluate)
        case ["compile"]:
            compile_all()
        case ["leak"]:
            leaks()
        case _:
            sys.exit(__doc__)
