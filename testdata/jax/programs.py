"""The list of programs that record.py exports."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

type Tree = Any
type Function = Callable[..., Tree]


@dataclass(frozen=True)
class Program:
    """A function, with a tree of types such as "f32[n,d]" for each of its parameters."""

    function: Function
    types: tuple[Tree, ...]
    constraints: tuple[str, ...] = ()
    order: int = 1  # the most derivatives to record, if JAX has them
    forward: bool = True  # whether its VJP can be transposed
    x64: bool = True
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)  # of the inputs, by element type


PROGRAMS: dict[str, Program] = {}


def program(
    *types: Tree, constraints: tuple[str, ...] = (), order: int = 1, forward: bool = True, x64: bool = True, **ranges: tuple[int, int]
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        PROGRAMS[function.__name__] = Program(function, types, constraints, order, forward, x64, ranges)
        return function

    return register
