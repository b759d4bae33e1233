"""GradBench's twelve problems in JAX, as a tool: compiled first, waited for, in float64, on one core."""

import functools
import json
import math
import os
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike
from jax_peer import plain
from peer_protocol import Input, serve

jax.config.update("jax_enable_x64", True)

type Function = Callable[[Array], Array]


class Job(NamedTuple):
    """A function, its arguments, and what turns its result into the suite's output."""

    f: Callable[..., object]
    args: list[object]
    output: Callable[[Any], object] = plain


def reals(v: object) -> Array:
    return jnp.asarray(np.asarray(v, dtype=np.float64))


def integers(v: object) -> Array:
    return jnp.asarray(np.asarray(v, dtype=np.int64))


def log_sum_exp(v: Array) -> Array:
    top = jnp.max(v, -1)
    return top + jnp.log(jnp.sum(jnp.exp(v - top[..., None]), -1))


def hello(name: str, given: Input) -> Job:
    return Job(jnp.square if name == "square" else jax.grad(jnp.square), [reals(given)])


def lse(name: str, given: Input) -> Job:
    return Job(log_sum_exp if name == "primal" else jax.grad(log_sum_exp), [reals(given["x"])])


def llsq(name: str, given: Input) -> Job:
    def error(x: Array, t: Array) -> Array:
        return 0.5 * jnp.sum((jnp.sign(t) - jnp.polyval(x[::-1], t)) ** 2)

    n = given["n"]
    return Job(error if name == "primal" else jax.grad(error), [reals(given["x"]), reals(-1 + 2 * np.arange(n) / (n - 1))])


def ode(name: str, given: Input) -> Job:
    h = 2 / given["s"]

    def solve(x: Array) -> Array:
        def slope(y: Array) -> Array:
            return x * jnp.concatenate([jnp.ones(1), y[:-1]])

        def step(y: Array, _: None) -> tuple[Array, None]:
            k1 = slope(y)
            k2 = slope(y + h * k1 / 2)
            k3 = slope(y + h * k2 / 2)
            k4 = slope(y + h * k3)
            return y + h * (k1 + 2 * k2 + 2 * k3 + k4) / 6, None

        return lax.scan(step, jnp.zeros_like(x), None, length=given["s"])[0]

    return Job(solve if name == "primal" else jax.grad(lambda x: solve(x)[-1]), [reals(given["x"])])


def laplace(a: Array) -> Array:
    """Recurses while tracing, with one loop a level, and so does n! work."""
    n = a.shape[0]
    if n == 1:
        return a[0, 0]

    def term(j: Array) -> Array:
        return (1 - 2 * (j % 2)) * a[0, j] * laplace(jnp.where(jnp.arange(n - 1) < j, a[1:, :-1], a[1:, 1:]))

    return jnp.sum(lax.map(jax.checkpoint(term), jnp.arange(n)) if n > 7 else jax.vmap(term)(jnp.arange(n)))


def det(name: str, given: Input) -> Job:
    def primal(a: Array) -> Array:
        return laplace(a.reshape(given["ell"], given["ell"]))

    return Job(primal if name == "primal" else jax.grad(primal), [reals(given["A"])])


def kmeans(name: str, given: Input) -> Job:
    def cost(centroids: Array, points: Array) -> Array:
        return jnp.sum(jnp.min(jnp.sum((points[:, None] - centroids) ** 2, -1), 1))

    def newton(centroids: Array, points: Array) -> Array:
        grad, diagonal = jax.jvp(lambda c: jax.grad(cost)(c, points), [centroids], [jnp.ones_like(centroids)])
        return grad / diagonal

    return Job(cost if name == "cost" else newton, [reals(given["centroids"]), reals(given["points"])])


def gmm(name: str, given: Input) -> Job:
    d, k, n, m, gamma = (given[key] for key in ("d", "k", "n", "m", "gamma"))
    freedom = d + m + 1
    multi_gamma = d * (d - 1) / 4 * math.log(math.pi) + sum(math.lgamma((freedom - j) / 2) for j in range(d))
    normaliser = k * (freedom * d * math.log(gamma / math.sqrt(2)) - multi_gamma)
    row, column = np.tril_indices(d, -1)

    def objective(p: dict[str, Array], x: Array) -> Array:
        factors = jnp.exp(p["q"])[:, :, None] * jnp.eye(d)
        if d > 1:
            factors = factors.at[:, row, column].set(p["l"][:, column * d - column * (column + 1) // 2 + row - column - 1])
        beta = p["alpha"] + p["q"].sum(1) - 0.5 * jnp.sum(jnp.einsum("crj,icj->icr", factors, x[:, None] - p["mu"]) ** 2, -1)
        likelihood = log_sum_exp(beta).sum() - n * (d / 2 * math.log(2 * math.pi) + log_sum_exp(p["alpha"]))
        return likelihood + normaliser - gamma**2 / 2 * jnp.sum(factors**2) + m * p["q"].sum()

    params = {key: reals(given[key]) for key in ("alpha", "mu", "q", "l")}
    return Job(objective if name == "objective" else jax.grad(objective), [params, reals(given["x"])])


def lstm(name: str, given: Input) -> Job:
    def sigmoid(v: Array) -> Array:
        return 1 / (1 + jnp.exp(-v))

    def loss(main: Array, extra: Array, first: Array, sequence: Array) -> Array:
        c, b = sequence.shape

        def step(state: list[Array], pair: tuple[Array, Array]) -> tuple[list[Array], Array]:
            v, after = pair[0] * extra[0], []
            for j in range(0, len(state), 2):
                w, bias, h, cell = main[j].reshape(4, b), main[j + 1].reshape(4, b), state[j], state[j + 1]
                cell = cell * sigmoid(v * w[0] + bias[0]) + sigmoid(h * w[1] + bias[1]) * jnp.tanh(h * w[3] + bias[3])
                v = sigmoid(v * w[2] + bias[2]) * jnp.tanh(cell)
                after += [v, cell]
            y = v * extra[1] + extra[2]
            return after, jnp.sum(pair[1] * (y - jnp.log(2 + jnp.sum(jnp.exp(y)))))

        return -lax.scan(step, list(first), (sequence[:-1], sequence[1:]))[1].sum() / ((c - 1) * b)

    def gradient(*args: Array) -> Array:
        return jnp.concatenate([g.ravel() for g in jax.grad(loss, (0, 1))(*args)])

    args: list[object] = [reals(given[key]) for key in ("main_params", "extra_params", "state", "sequence")]
    return Job(loss if name == "objective" else gradient, args)


def rotate(r: Array, v: Array, small: Array, if_small: Array) -> Array:
    angle = jnp.sqrt(jnp.where(small, 1.0, jnp.sum(r * r)))
    axis, cos = r / angle, jnp.cos(angle)
    return jnp.where(small, if_small, v * cos + jnp.cross(axis, v) * jnp.sin(angle) + axis * jnp.sum(axis * v) * (1 - cos))


def reprojection(camera: Array, point: Array, weight: Array, feature: Array) -> Array:
    r, v = camera[:3], point - camera[3:6]
    z = rotate(r, v, jnp.sum(r * r) == 0, v + jnp.cross(r, v))
    u = z[:2] / z[2]
    rho = jnp.sum(u * u)
    return weight * (u * (1 + camera[9] * rho + camera[10] * rho**2) * camera[6] + camera[7:9] - feature)


def ba(name: str, given: Input) -> Job:
    n, m, p = given["n"], given["m"], given["p"]

    def objective(cameras: Array, points: Array, w: Array, features: Array, camera: Array, point: Array) -> tuple[Array, Array]:
        return jax.vmap(reprojection)(cameras[camera], points[point], w, features), 1 - w * w

    def first_errors(errors: tuple[Array, Array]) -> object:
        return {"reproj_error": {"elements": plain(errors[0][0]), "repeated": p}, "w_err": {"element": plain(errors[1][0]), "repeated": p}}

    def jacobian(cameras: Array, points: Array, w: Array, features: Array, camera: Array, point: Array) -> dict[str, Array]:
        by_camera, by_point, by_w = jax.vmap(jax.jacrev(reprojection, (0, 1, 2)))(cameras[camera], points[point], w, features)
        w_columns = 11 * n + 3 * m + jnp.arange(p)
        columns = [11 * camera[:, None] + jnp.arange(11), 11 * n + 3 * point[:, None] + jnp.arange(3), w_columns[:, None]]
        return {
            "rows": jnp.concatenate([15 * jnp.arange(2 * p), 30 * p + jnp.arange(p + 1)]).astype(jnp.int32),
            "cols": jnp.concatenate([jnp.tile(jnp.concatenate(columns, 1), (1, 2)).ravel(), w_columns]).astype(jnp.int32),
            "vals": jnp.concatenate([jnp.concatenate([by_camera, by_point, by_w[..., None]], 2).ravel(), -2 * w]),
        }

    def abridge(sparse: dict[str, Array]) -> object:
        return {key: v[:30].tolist() + v[-1:].tolist() for key, v in sparse.items()}

    args: list[object] = [reals(np.tile(given["cam"], (n, 1))), reals(np.tile(given["x"], (m, 1))), reals(np.full(p, given["w"]))]
    args += [reals(np.tile(given["feat"], (p, 1))), integers(np.arange(p) % n), integers(np.arange(p) % m)]
    return Job(objective, args, first_errors) if name == "objective" else Job(jacobian, args, abridge)


def joint(bend: Array, spread: Array) -> Array:
    c, s = jnp.cos(spread), jnp.sin(spread)
    about_z = jnp.array([[c, -s, 0, 0], [s, c, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    c, s = jnp.cos(bend), jnp.sin(bend)
    return about_z @ jnp.array([[1, 0, 0, 0], [0, c, -s, 0], [0, s, c, 0], [0, 0, 0, 1]])


def ht(name: str, given: Input) -> Job:
    data, model, complicated = given["data"], given["data"]["model"], len(given["us"]) > 0

    def vertices(theta: Array, arrays: dict[str, Array]) -> Array:
        bends: list[ArrayLike] = [0.0] * len(model["parents"])
        spreads = bends.copy()
        for knuckle in range(2, 22, 4):
            bends[knuckle], spreads[knuckle], bends[knuckle + 1], bends[knuckle + 2] = (theta[knuckle + 4 + i] for i in range(4))
        relatives = arrays["base_relatives"] @ jax.vmap(joint)(jnp.array(bends), jnp.array(spreads))
        absolutes: list[Array] = []
        for bone, parent in enumerate(model["parents"]):
            absolutes.append(relatives[bone] if parent < 0 else absolutes[parent] @ relatives[bone])
        transforms = (jnp.stack(absolutes) @ arrays["inverse_base_absolutes"])[:, :3]
        skin = jnp.einsum("vb,brc,vc->vr", arrays["weights"], transforms, arrays["base_positions"])
        if model["is_mirrored"]:
            skin = skin * jnp.array([-1.0, 1, 1])
        return jax.vmap(lambda v: rotate(theta[:3], v, jnp.sum(theta[:3] ** 2) < 1e-8, v))(skin) + theta[3:6]

    def errors(theta: Array, us: Array, arrays: dict[str, Array]) -> Array:
        skin = vertices(theta, arrays)
        if not complicated:
            return (arrays["points"] - skin[arrays["matches"]]).ravel()
        t, u0, u1 = arrays["triangles"][arrays["matches"]], us[:, :1], us[:, 1:]
        return (arrays["points"] - (u0 * skin[t[:, 0]] + u1 * skin[t[:, 1]] + (1 - u0 - u1) * skin[t[:, 2]])).ravel()

    def jacobian(theta: Array, us: Array, arrays: dict[str, Array]) -> Array:
        by_theta = jax.jacfwd(errors)(theta, us, arrays)
        if not complicated:
            return by_theta
        by_us = [jax.jvp(lambda us: errors(theta, us, arrays), [us], [jnp.zeros_like(us).at[:, i].set(1)])[1][:, None] for i in (0, 1)]
        return jnp.concatenate([*by_us, by_theta], 1)

    arrays = {key: reals(model[key]) for key in ("base_relatives", "inverse_base_absolutes", "base_positions", "weights")}
    arrays |= {"triangles": integers(model["triangles"]), "matches": integers(data["correspondences"]), "points": reals(data["points"])}
    return Job(errors if name == "objective" else jacobian, [reals(given["theta"]), reals(given["us"]), arrays])


MODES: dict[str, Callable[[Function], Function]] = {"f": jax.jacfwd, "r": jax.grad}

type State = tuple[Array, ...]


def loop(cond: Callable[[State], Array], body: Callable[[State], State], state: State, bound: int) -> State:
    """JAX cannot reverse a while loop, so with a bound this is a masked scan. It gives NaN if that was too short."""
    if not bound:
        return lax.while_loop(cond, body, state)
    state = lax.scan(lambda s, _: (lax.cond(cond(s), body, lambda s: s, s), None), state, None, length=bound)[0]
    return (jnp.where(cond(state), jnp.nan, state[0]), *state[1:])


def argmin(f: Function, gradient: Function, start: Array, bound: int = 0) -> Array:
    def small(v: Array) -> Array:
        return jnp.sqrt(jnp.sum(lax.stop_gradient(v) ** 2)) <= 1e-5

    def body(state: State) -> State:
        x, value, grad, rate, streak, _ = state
        yes, zero = jnp.array(True), jnp.zeros_like(streak)

        def attempt() -> State:
            moved = x - rate * grad
            lower = f(moved)
            return lax.cond(
                lower < value, lambda: (moved, lower, gradient(moved), rate, streak + 1, yes), lambda: (x, value, grad, rate / 2, zero, yes)
            )

        case = jnp.where(small(grad), 0, jnp.where(streak == 10, 1, jnp.where(small(x - (x - rate * grad)), 0, 2)))
        return lax.switch(case, [lambda: (x, value, grad, rate, streak, ~yes), lambda: (x, value, grad, 2 * rate, zero, yes), attempt])

    return loop(lambda s: s[5], body, (start, f(start), gradient(start), reals(1e-5), integers(0), jnp.array(True)), bound)[0]


def particle(name: str, given: Input) -> Job:
    outer, inner = name[0], name[1]

    def miss(w: Array, bound: int = 0) -> Array:
        def potential(x: Array) -> Array:
            return 1 / jnp.sqrt((x[0] - 10) ** 2 + (x[1] - (10 - w[0])) ** 2) + 1 / jnp.sqrt((x[0] - 10) ** 2 + x[1] ** 2)

        def step(s: State) -> State:
            return s[0] + 0.1 * s[1], s[1] - 0.1 * MODES[inner](potential)(s[0])

        x, v = loop(lambda s: (s[0] + 0.1 * s[1])[1] > 0, step, (reals([0, 8]), reals([0.75, 0])), bound)
        return (x[0] - v[0] * x[1] / v[1]) ** 2

    gradient = MODES[outer](lambda w: miss(w, 1024 if outer == "r" else 0))
    return Job(lambda w: argmin(miss, gradient, w)[0], [reals([given["w"]])])


def saddle(name: str, given: Input) -> Job:
    outer, inner = name[0], name[1]

    def payoff(x: Array, y: Array) -> Array:
        return jnp.sum(x * x) - jnp.sum(y * y)

    def solve(start: Array) -> Array:
        def reply(x: Array, mode: str, bound: int = 0) -> Array:
            def loss(y: Array) -> Array:
                return -payoff(x, y)

            return argmin(loss, MODES[mode](loss), start, bound)

        def worst(x: Array, bound: int = 0) -> Array:
            return payoff(x, reply(x, inner, bound))

        x = argmin(worst, MODES[outer](lambda x: worst(x, 256 if outer == "r" else 0)), start)
        return jnp.concatenate([x, reply(x, outer)])

    return Job(solve, [reals(given["start"])])


MODULES = {f.__name__: f for f in (hello, lse, llsq, ode, det, kmeans, gmm, lstm, ba, ht, particle, saddle)}


@functools.lru_cache(maxsize=4)  # a benchmark asks again each round, for up to four variants
def compiled(module: str, name: str, given: str) -> Job:
    job = MODULES[module](name, json.loads(given))
    return job._replace(f=jax.jit(job.f).lower(*job.args).compile())


def evaluate(module: str, name: str, given: Input) -> tuple[object, list[int]]:
    job = compiled(module, name, json.dumps(given))
    repeat = {} if module == "hello" else given
    times: list[int] = []
    total = 0
    while len(times) < max(repeat.get("min_runs", 1), 1) or total < 1e9 * repeat.get("min_seconds", 0):
        start = time.perf_counter_ns()
        result = jax.block_until_ready(job.f(*job.args))
        times.append(time.perf_counter_ns() - start)
        total += times[-1]
    return job.output(result), times


if __name__ == "__main__":
    if sys.platform == "linux":  # XLA sizes its thread pool by this when it is first used
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    serve(MODULES, evaluate, "JAX")
