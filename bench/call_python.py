"""Times small calls from Python, of the package that --emit python makes of examples/five, and of the same programs in JAX.

The module of a request is "aotc" or "jax", and its function names a program. The package must be on PYTHONPATH.
"""

import functools
import time
from collections.abc import Callable

import five
import five_jax
import jax
import numpy as np
from peer_protocol import Input, serve

BATCHES, CALLS = 9, 5000

type Program = Callable[..., object]


def floats(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape).astype(np.float32)


def pick_each(items: five_jax.Params) -> jax.Array:
    return jax.vmap(five_jax.pick)(items["Kind"], items["X"], items["Y"])


# Each program in JAX, and its arguments.
PROGRAMS: dict[str, tuple[Program, list[object]]] = {
    "Hessian": (five_jax.hessian, [floats(2, 2)]),
    "PickEach": (pick_each, [{"Kind": np.array([0, 1], np.int32), "X": floats(2, 4), "Y": 2 * floats(2, 4)}]),
    "ScanGrad": (five_jax.scan_grad, [{"Gain": floats(2, 4), "H0": 2 * floats(2, 4)}, floats(1, 2, 4)]),
}


@functools.cache
def bind(side: str, name: str) -> Callable[[], object]:
    """Each side is given its own kind of array."""
    program, args = PROGRAMS[name]
    if side == "aotc":
        return functools.partial(getattr(five, name), *args)
    return functools.partial(jax.jit(program), *jax.device_put(args))


def time_batch(call: Callable[[], object]) -> int:
    """Returns nanoseconds for each call. Only the last is waited for, which is JAX at its best."""
    start = time.perf_counter_ns()
    for _ in range(CALLS):
        result = call()
    jax.block_until_ready(result)
    return (time.perf_counter_ns() - start) // CALLS


def evaluate(side: str, name: str, _: Input) -> tuple[object, list[int]]:
    """The output is the elements of all the results."""
    call = bind(side, name)
    output = np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(call())]).tolist()
    return output, [time_batch(call) for _ in range(BATCHES)]


if __name__ == "__main__":
    serve(["aotc", "jax"], evaluate)
