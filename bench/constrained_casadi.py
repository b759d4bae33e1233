"""Answers cmd/bench with CasADi's sparse derivatives, and with solves by IPOPT and Fatrop, of the problems in _constrained.

A solver is given SX expressions, which CasADi interprets: compiling them as MX gains nothing. A derivative is of MX
expressions, which keep their loops as aotc's programs do, and is compiled.
"""

import functools
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import casadi as ca
import numpy as np
from library_peer import Job, Stream, serve_jobs

type Expression = ca.SX | ca.MX
type Kind = type[ca.SX] | type[ca.MX]

GRAVITY = 9.81
TOLERANCE = 1e-8


class Problem(NamedTuple):
    """Minimise cost from start, within bounds on the unknowns, with constraints that are zero and others that are not negative."""

    unknowns: Expression
    cost: Expression
    zero: Expression
    start: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    non_negative: Expression = ca.DM(0, 1)


def cart_slope() -> ca.Function:
    knot = ca.SX.sym("knot", 5)
    _, angle, speed, spin, force = ca.vertsplit(knot)
    sin, cos = ca.sin(angle), ca.cos(angle)
    push, mass = force + 0.15 * sin * spin**2, 1 + 0.3 * sin**2
    cart, pole = (push + 0.3 * GRAVITY * sin * cos) / mass, -(push * cos + 1.3 * GRAVITY * sin) / (0.5 * mass)
    return ca.Function("cart_slope", [knot], [ca.vertcat(speed, spin, cart, pole)])


UPRIGHT = np.array([1, np.pi, 0, 0])
KNOT_LIMITS = np.array([2, np.inf, np.inf, np.inf, 12])


def straight_knots(intervals: int) -> np.ndarray:
    return np.linspace(np.zeros(5), np.append(UPRIGHT, 0), intervals + 1)


def effort(forces: Expression) -> Expression:
    """The trapezoid rule's integral of their squares over two seconds."""
    return (ca.sumsqr(forces[:-1]) + ca.sumsqr(forces[1:])) / (forces.numel() - 1)


def cart_pole(kind: Kind, intervals: int) -> Problem:
    unknowns = kind.sym("unknowns", 5 * (intervals + 1))
    knots = ca.reshape(unknowns, 5, -1)
    states, slopes = knots[:4, :], cart_slope().map(intervals + 1)(knots)
    defects = states[:, 1:] - states[:, :-1] - (slopes[:, 1:] + slopes[:, :-1]) / intervals
    zero = ca.vertcat(ca.vec(defects), states[:, 0], states[:, -1] - UPRIGHT)
    limits = np.tile(KNOT_LIMITS, intervals + 1)
    return Problem(unknowns, effort(knots[4, :]), zero, straight_knots(intervals).ravel(), -limits, limits)


def cart_pole_in_stages(kind: Kind, intervals: int) -> Problem:
    """Fatrop needs each state to be an explicit function of the stage before, and the trapezoid rule is implicit.

    So a stage's state is the one half a step before its knot, and the knot is its control. The optimum is the same.
    """
    slope, knots = cart_slope(), kind.sym("knots", 5, intervals + 1)
    between = kind.sym("between", 4, intervals + 2)
    zero = []
    for i in range(intervals + 1):
        state, half_step = knots[:4, i], slope(knots[:, i]) / intervals
        zero += [between[:, i + 1] - state - half_step * (i < intervals), between[:, i] - state + half_step * (i > 0)]
        if i == 0:
            zero.append(between[:, 0])
    zero.append(between[:, -1] - UPRIGHT)
    unknowns = ca.vertcat(ca.vec(ca.vertcat(between[:, :-1], knots)), between[:, -1])
    guess, free = straight_knots(intervals), np.full(4, np.inf)
    start = np.append(np.hstack([guess[:, :4], guess]), UPRIGHT)
    limits = np.append(np.tile(np.append(free, KNOT_LIMITS), intervals + 1), free)
    return Problem(unknowns, effort(knots[4, :]), ca.vertcat(*zero), start, -limits, limits)


def plate(kind: Kind, side: int) -> Problem:
    points = side * side
    unknowns = kind.sym("unknowns", 2 * points)
    temperature, heat = ca.vertsplit(unknowns, points)
    angles = np.linspace(0, np.pi, side + 2)[1:-1]
    wanted = np.outer(np.sin(angles) + 0.5 * np.sin(2 * angles), np.sin(angles)).ravel()
    neighbours = ca.DM(ca.Sparsity.band(side, 1) + ca.Sparsity.band(side, -1), 1)
    identity = ca.DM.eye(side)
    stencil = 4 * ca.DM.eye(points) - ca.kron(neighbours, identity) - ca.kron(identity, neighbours)
    zero = stencil @ temperature + (temperature**3 - heat) / (side + 1) ** 2
    cost = 0.5 * (ca.sumsqr(temperature - wanted) + 1e-4 * ca.sumsqr(heat))
    start, lower, upper = np.repeat([[0, 1], [-np.inf, 0], [0.9, 30]], points, axis=1)
    return Problem(unknowns, cost, zero, start, lower, upper)


def quadrotor_step(seconds: float) -> ca.Function:
    state, thrusts = ca.SX.sym("state", 6), ca.SX.sym("thrusts", 2)

    def slope(s: ca.SX) -> ca.SX:
        lift = thrusts[0] + thrusts[1]
        return ca.vertcat(s[3:], -lift * ca.sin(s[2]), lift * ca.cos(s[2]) - GRAVITY, 10 * (thrusts[1] - thrusts[0]))

    k1 = slope(state)
    k2 = slope(state + seconds / 2 * k1)
    k3 = slope(state + seconds / 2 * k2)
    k4 = slope(state + seconds * k3)
    return ca.Function("quadrotor_step", [state, thrusts], [state + seconds / 6 * (k1 + 2 * k2 + 2 * k3 + k4)])


def quadrotor(kind: Kind, intervals: int) -> Problem:
    seconds, goal, hover = 3 / intervals, np.array([6.0, 0, 0, 0, 0, 0]), GRAVITY / 2
    states, thrusts = kind.sym("states", 6, intervals + 1), kind.sym("thrusts", 2, intervals)
    defects = states[:, 1:] - quadrotor_step(seconds).map(intervals)(states[:, :-1], thrusts)
    zero = ca.vertcat(ca.vec(defects), states[:, 0], states[:, -1] - goal)
    progress = np.linspace(0, 1, intervals + 1)
    offsets = states[:2, :] - np.stack([6 * progress, np.sin(2 * np.pi * progress)])
    margins = ca.horzcat(0.8**2 - ca.sum1(offsets**2), 2.6**2 - ca.sum1(states[3:5, :] ** 2))
    start = np.append(np.linspace(np.zeros(6), goal, intervals + 1), np.full(2 * intervals, hover))
    lower, upper = np.repeat([[-np.inf, 0], [np.inf, 7]], [states.numel(), thrusts.numel()], axis=1)
    return Problem(ca.veccat(states, thrusts), seconds * ca.sumsqr(thrusts - hover), zero, start, lower, upper, margins.T)


def chain(kind: Kind, links: int) -> Problem:
    joints = kind.sym("joints", 2, links - 1)
    spans = ca.diff(ca.horzcat(ca.DM([0, 1]), joints, ca.DM([1.5, 1])), 1, 1)
    zero, above_floor = ca.sum1((spans * links / 2) ** 2) - 1, joints[1, :] - (0.3 * joints[0, :] + 0.3)
    along = np.arange(1, links) / links
    start = np.column_stack([1.5 * along, 1 - 0.3 * np.sin(np.pi * along)]).ravel()
    free = np.full(start.size, np.inf)
    return Problem(ca.vec(joints), ca.sum2(joints[1, :]) / links, zero.T, start, -free, free, above_floor.T)


class Bound:
    """A function whose arguments and results stay in place, so that a call converts nothing."""

    def __init__(self, f: ca.Function, **given: np.ndarray) -> None:
        self.buffer, self.run = f.buffer()
        self.arguments = {name: np.ascontiguousarray(given.get(name, np.zeros(f.nnz_in(name)))) for name in f.name_in()}
        self.results = {name: np.zeros(f.nnz_out(name)) for name in f.name_out()}
        for i, argument in enumerate(self.arguments.values()):
            self.buffer.set_arg(i, argument.data)
        for i, result in enumerate(self.results.values()):
            self.buffer.set_res(i, result.data)


def solve(solver: str, make: Callable[[Kind, int], Problem], _: Stream, size: int) -> Job:
    """The results are the least cost, and a status that is 0 for success."""
    p = make(ca.SX, size)
    is_zero = np.repeat([True, False], [p.zero.numel(), p.non_negative.numel()])
    options: dict[str, Any] = {"print_time": False, "equality": is_zero.tolist(), solver: {"tol": TOLERANCE, "print_level": 0}}
    if solver == "ipopt":
        options[solver]["sb"] = "yes"  # no banner
    else:
        options["structure_detection"] = "auto"
    f = ca.nlpsol("solve", solver, {"x": p.unknowns, "f": p.cost, "g": ca.vertcat(p.zero, p.non_negative)}, options)
    call = Bound(f, x0=p.start, lbx=p.lower, ubx=p.upper, ubg=np.where(is_zero, 0, np.inf))

    def iterations() -> int:
        stats = call.buffer.stats()
        return stats["iter_count"] if solver == "ipopt" else stats["fatrop"]["iterations_count"]

    return Job(call.run, lambda: [call.results["f"], not call.buffer.stats()["success"]], iterations=iterations)


def compiled(f: ca.Function) -> ca.Function:
    """Builds f with the flags of the C peers."""
    with tempfile.TemporaryDirectory() as folder:
        code = ca.CodeGenerator("code.c")
        code.add(f)
        source, library = code.generate(folder + os.sep), str(Path(folder, "code.so"))
        subprocess.run([os.environ.get("CC", "cc"), "-O3", "-march=native", "-shared", "-fPIC", "-o", library, source, "-lm"], check=True)
        return ca.external(f.name(), library)


def jacobian(p: Problem, _: ca.MX) -> ca.MX:
    return ca.jacobian(p.zero, p.unknowns)


def hessian(p: Problem, multipliers: ca.MX) -> ca.MX:
    return ca.tril(ca.hessian(p.cost + ca.dot(multipliers, p.zero), p.unknowns)[0])


def derivative(of: Callable[[Problem, ca.MX], ca.MX], make: Callable[[Kind, int], Problem], s: Stream, size: int) -> Job:
    """The results are the entries' rows, columns and values, at a random point and with random multipliers."""
    p = make(ca.MX, size)
    multipliers = ca.MX.sym("multipliers", p.zero.numel())
    matrix = of(p, multipliers)
    f = ca.Function("entries", [p.unknowns, multipliers], [matrix], ["x", "multipliers"], ["values"], {"cse": True})
    call = Bound(compiled(f), x=s.f64(1, p.unknowns.numel()), multipliers=s.f64(1, multipliers.numel()))
    return Job(call.run, lambda: [*matrix.sparsity().get_triplet(), call.results["values"]])


if __name__ == "__main__":
    problems = {"cartpole": cart_pole, "plate": plate, "quadrotor": quadrotor, "chain": chain}
    jobs: dict[str, Callable[..., Job]] = {"cartpole/fatrop": functools.partial(solve, "fatrop", cart_pole_in_stages)}
    for name, problem in problems.items():
        jobs[f"{name}/ipopt"] = functools.partial(solve, "ipopt", problem)
        jobs[f"{name}/jacobian"] = functools.partial(derivative, jacobian, problem)
        jobs[f"{name}/hessian"] = functools.partial(derivative, hessian, problem)
    serve_jobs(jobs)
