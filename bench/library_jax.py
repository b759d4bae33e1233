"""Answers cmd/bench with the workloads and the twins of package routines: in JAX, and for sorting in NumPy."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.linalg import cho_solve
from library_peer import Job, Stream, serve_jobs
from workloads_jax import WORKLOADS

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # every call is waited for, so a hand-over to another thread only costs


def jitted(f: Callable[..., object], *inputs: object) -> Job:
    """A complex result counts as two: its real and its imaginary part."""
    args = jax.block_until_ready(jax.device_put(inputs))
    compiled = jax.jit(f).lower(*args).compile()
    memory = compiled.memory_analysis()
    assert memory is not None

    def results() -> list[Array]:
        leaves = jax.tree.leaves(compiled(*args))
        return [part for leaf in leaves for part in ((leaf.real, leaf.imag) if jnp.iscomplexobj(leaf) else (leaf,))]

    return Job(lambda: jax.tree.leaves(compiled(*args))[0].block_until_ready(), results, memory.temp_size_in_bytes)


def workload(name: str, s: Stream) -> Job:
    f, inputs = WORKLOADS[name]
    return jitted(f, *inputs(s))


def cholesky_solves(s: Stream, count: int, n: int) -> Job:
    solve = jax.vmap(lambda a, b: cho_solve((jnp.linalg.cholesky(a), True), b))
    return jitted(solve, s.f64(1, count, n, n) + n * np.eye(n), s.f64(1, count, n))


def sort(x: np.ndarray) -> Job:
    """This is np.sort without its allocation."""
    out = np.empty_like(x)

    def run() -> None:
        np.copyto(out, x)
        out.sort()

    return Job(run, lambda: [out])


ROUTINES: dict[str, Callable[..., Job]] = {
    "cholesky_solves": cholesky_solves,
    "fft/f64": lambda s, *shape: jitted(jnp.fft.fft, s.f64(1, *shape) + 1j * s.f64(1, *shape)),
    "fft/f32": lambda s, *shape: jitted(jnp.fft.fft, s.f32(1, *shape) + 1j * s.f32(1, *shape)),
    "fft/real": lambda s, *shape: jitted(jnp.fft.rfft, s.f64(1, *shape)),
    "sort/f64": lambda s, n: sort(s.f64(1, n)),
    "sort/f32": lambda s, n: sort(s.f32(1, n)),
}

if __name__ == "__main__":
    serve_jobs(ROUTINES | {name: partial(workload, name) for name in WORKLOADS})
