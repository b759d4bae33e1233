"""What the peers of internal/suite/python.go share. Each makes its own copy of the inputs, and writes its results to a file."""

import functools
import math
import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from peer_protocol import Input, serve

# Go's side has the same, in internal/suite/timing.go.
WARM_UPS, BATCHES, BATCH_NS = 2, 3, 1e8


class Stream:
    """Gives the same numbers as internal/suite/stream.go."""

    def __init__(self) -> None:
        self.count = 0

    def next(self, *shape: int) -> np.ndarray:
        x = (np.arange(math.prod(shape), dtype=np.uint64) + np.uint64(self.count + 1)) * np.uint64(0x9E3779B97F4A7C15)
        self.count += x.size
        return (((x ^ x >> 32) * np.uint64(0xBF58476D1CE4E5B9) >> 11) * 2.0**-53).reshape(shape)

    def f64(self, scale: float, *shape: int) -> np.ndarray:
        return (2 * self.next(*shape) - 1) * scale

    def f32(self, scale: float, *shape: int) -> np.ndarray:
        return self.f64(scale, *shape).astype(np.float32)

    def indices(self, limit: int, n: int) -> np.ndarray:
        return (self.next(n) * limit).astype(np.int32)

    def layers(self, *sizes: int) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(self.f32(2 / math.sqrt(m), m, n), self.f32(0.1, n)) for m, n in zip(sizes[::2], sizes[1::2], strict=True)]

    def lattice(self, side: int) -> np.ndarray:
        return self.f64(0.1, side**3, 3) + 1.2 * np.indices((side,) * 3).reshape(3, -1).T


class Job(NamedTuple):
    """run is what is timed. results is called after it, and scratch is the bytes that it needs, if they are known.

    A solver also gives the iterations that it took.
    """

    run: Callable[[], object]
    results: Callable[[], Iterable[ArrayLike]]
    scratch: int = 0
    iterations: Callable[[], int] = lambda: 0


def mean_ns(run: Callable[[], object]) -> float:
    calls, start = 0, time.perf_counter_ns()
    while (spent := time.perf_counter_ns() - start) < BATCH_NS:
        for _ in range(1 + calls // 8):
            run()
            calls += 1
    return spent / calls


def serve_jobs(makers: Mapping[str, Callable[..., Job]]) -> None:
    """Each maker takes a Stream, and then the sizes of a request."""

    @functools.lru_cache(maxsize=1)
    def prepare(name: str, *sizes: int) -> Job:
        return makers[name](Stream(), *sizes)

    def evaluate(_: str, name: str, request: Input) -> tuple[object, list[int]]:
        job = prepare(name, *request.get("sizes", []))
        for _call in range(WARM_UPS):
            job.run()
        times = [round(min(mean_ns(job.run) for _ in range(BATCHES)))] if request["timed"] else []
        arrays = [np.asarray(result, np.float64).ravel() for result in job.results()]
        np.concatenate(arrays).tofile(request["file"])
        return {"lengths": [len(array) for array in arrays], "scratch": job.scratch, "iterations": job.iterations()}, times

    serve([], evaluate)
