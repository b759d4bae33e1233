"""Loads the library, and calls its exports."""

import ctypes
import operator
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .arrays import DTYPES, convert, describe
from .trees import NOTHING, List, Tree, uncapitalized

# More threads than any machine has cores. It keeps a mistake from starting millions.
MOST_THREADS = 4096

Serve = Callable[[int, list[object]], list[object]]


class Library:
    """The compiled code, and its binding to Python."""

    def __init__(self, file: str) -> None:
        path = Path(__file__).resolve().parent.parent / file
        try:
            self.dll = ctypes.PyDLL(str(path))
        except OSError as error:
            raise ImportError(f"{error}\n\tthe package is for CPython on the platform of the C compiler that aotc build used") from error
        self.dll.aotc_load.argtypes = [ctypes.py_object] * 5
        self.dll.aotc_load.restype = ctypes.py_object
        self.dll.aotc_set_threads.restype = None
        scalars = tuple(dtype.type for dtype in DTYPES)
        self.call: Callable[[int, list[object], Serve | None], list[object]]
        self.call = self.dll.aotc_load(np.ndarray, np.empty, convert, DTYPES, scalars)
        self.set_threads(None)

    def set_threads(self, threads: int | None) -> None:
        if threads is None:
            threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        elif not 1 <= operator.index(threads) <= MOST_THREADS:
            raise ValueError(f"the number of threads must be from 1 to {MOST_THREADS}, not {threads}")
        self.dll.aotc_set_threads(int(threads))


class Callback(NamedTuple):
    """A function of the host. Its name is Go's, and its method's differs if Python cannot have that."""

    name: str
    method: str
    takes: Tree
    gives: Tree


class Export:
    """One of the library's functions."""

    def __init__(
        self, library: Library, number: int, name: str, params: Sequence[Tree], result: Tree, callbacks: Sequence[Callback] = ()
    ) -> None:
        self.call = library.call
        self.number = number
        self.name = name
        self.params = List(name, params)
        self.result = result
        self.callbacks = callbacks

    def run(self, args: list[object], host: object = None) -> Any:  # noqa: ANN401 (each caller declares its own)
        leaves = args
        if not self.params.flat:
            leaves = []
            self.params.flatten(args, leaves)
        serve = self.server(host) if self.callbacks else None
        return self.result.build(iter(self.call(self.number, leaves, serve)))

    def server(self, host: object) -> Serve:
        """Returns what the library calls for each callback. A missing method is an error before anything runs."""
        methods = [self.method(host, callback) for callback in self.callbacks]

        def serve(number: int, inputs: list[object]) -> list[object]:
            _, _, takes, gives = self.callbacks[number]
            answer = methods[number]() if takes is NOTHING else methods[number](takes.build(iter(inputs)))
            outputs: list[object] = []
            gives.flatten(answer, outputs)
            return outputs

        return serve

    def method(self, host: object, callback: Callback) -> Callable[..., object]:
        for name in callback.method, callback.name, uncapitalized(callback.name):
            method: Callable[..., object] | None = getattr(host, name, None)
            if callable(method):
                return method
        raise TypeError(f"{self.name}: the first argument must have the method {callback.method}, and {describe(host)} does not")
