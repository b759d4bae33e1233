"""The programs of package workloads in JAX, with the inputs that internal/suite/everyday.go gives them."""

import math
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.nn import logsumexp
from jax.scipy.linalg import solve_triangular
from library_peer import Stream

type Pair = tuple[Array, Array]
type Layers = list[Pair]
type Arrays = tuple[Array, ...]


def mlp(p: Layers, x: Array, activation: Callable[[Array], Array]) -> Array:
    for w, b in p[:-1]:
        x = activation(x @ w + b)
    return x @ p[-1][0] + p[-1][1]


def cross_entropy(logits: Array, labels: Array) -> Array:
    return (logsumexp(logits, -1) - jnp.take_along_axis(logits, labels[..., None], -1)[..., 0]).mean()


def mlp_step(p: Layers, momentum: Layers, x: Array, labels: Array) -> tuple[Array, Layers, Layers]:
    loss, grad = jax.value_and_grad(lambda p: cross_entropy(mlp(p, x, jax.nn.relu), labels))(p)
    momentum = jax.tree.map(lambda m, g: 0.9 * m + g, momentum, grad)
    return loss, jax.tree.map(lambda w, m: w - 0.1 * m, p, momentum), momentum


def per_example(p: Layers, x: Array, labels: Array) -> Layers:
    return jax.vmap(jax.grad(lambda p, x, y: cross_entropy(mlp(p, x, jnp.tanh), y)), (None, 0, 0))(p, x, labels)


def cnn(p: Layers, x: Array, labels: Array) -> Array:
    for w, b in p[:2]:
        x = lax.conv_general_dilated(x, w.reshape(3, 3, -1, len(b)), (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        x = lax.reduce_window(jax.nn.relu(x + b), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return cross_entropy(x.reshape(len(x), -1) @ p[2][0] + p[2][1], labels)


def layer_norm(x: Array, gain: Array) -> Array:
    return (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain


def transformer(p: Arrays, x: Array) -> Array:
    out, up, down, gain1, gain2 = p[3:]
    y, at = layer_norm(x, gain1), jnp.arange(x.shape[1])
    q, k, v = (jnp.einsum("btd,dhe->bhte", y, w) for w in p[:3])
    scores = jnp.einsum("bhte,bhse->bhts", q, k) / math.sqrt(q.shape[-1])
    z = x + jnp.einsum("bhte,hed->btd", jax.nn.softmax(jnp.where(at[:, None] >= at, scores, -1e30)) @ v, out)
    return jnp.square(z + jax.nn.gelu(layer_norm(z, gain2) @ up) @ down).mean()


def gnn(p: Arrays, tokens: Array, senders: Array, receivers: Array, weight: Array) -> Array:
    h = p[0][tokens]
    for w in p[1:]:
        h += jnp.tanh(jax.ops.segment_sum(h[senders] * weight[:, None], receivers, len(h)) @ w)
    return jnp.square(h).mean()


def pinn(p: Layers, x: Array) -> Array:
    hessian = jax.hessian(lambda x: mlp(p, x, jnp.tanh)[0])
    return jnp.square(jax.vmap(lambda x: jnp.trace(hessian(x)) - jnp.sin(x).sum())(x)).mean()


def squared_distances(x: Array, y: Array) -> Array:
    return jnp.square(x[:, None] - y).sum(-1)


def gp(theta: Array, x: Array, y: Array) -> Array:
    length, variance, noise = jnp.exp(theta)
    lower = jnp.linalg.cholesky(variance * jnp.exp(squared_distances(x, x) / (-2 * length**2)) + noise * jnp.eye(len(x)))
    return 0.5 * jnp.square(solve_triangular(lower, y, lower=True)).sum() + jnp.log(jnp.diagonal(lower)).sum()


def logistic(w: Array, x: Array, y: Array) -> Array:
    z = x @ w
    return (jax.nn.softplus(z) - y * z).mean()


def log_normal(x: Array, log_scale: Array) -> Array:
    return (-0.5 * jnp.square(x / jnp.exp(log_scale)) - log_scale).sum()


def hierarchical(p: Arrays, group: Array, item: Array, x: Array, y: Array) -> Array:
    intercept, slope, effect, s = p
    prior = log_normal(intercept, s[0]) + log_normal(slope, s[1]) + log_normal(effect, s[2])
    return prior + log_normal(y - (intercept[group] + slope[group] * x + effect[item]), s[3])


def hmm(p: Pair, symbols: Array) -> Array:
    move, emit = jax.nn.log_softmax(p[0]), jax.nn.log_softmax(p[1]).T[symbols]
    return logsumexp(lax.scan(lambda alpha, e: (logsumexp(alpha[:, None] + move, 0) + e, None), jnp.zeros(len(move)), emit)[0])


def kalman(p: Arrays, ys: Array) -> Array:
    a, h, q, r = p[0], p[1], jnp.diag(jnp.exp(p[2])), jnp.diag(jnp.exp(p[3]))

    def step(belief: Pair, y: Array) -> tuple[Pair, Array]:
        mean, cov = a @ belief[0], a @ belief[1] @ a.T + q
        lower = jnp.linalg.cholesky(h @ cov @ h.T + r)
        z, w = solve_triangular(lower, y - h @ mean, lower=True), solve_triangular(lower, h @ cov, lower=True)
        return (mean + z @ w, cov - w.T @ w), 0.5 * z @ z + jnp.log(jnp.diagonal(lower)).sum()

    return lax.scan(step, (jnp.zeros(len(a)), jnp.eye(len(a))), ys)[1].sum()


def sinkhorn(x: Array, y: Array, steps: int) -> Array:
    c = squared_distances(x, y)
    k = c / -0.1

    def step(_: Array, uv: Pair) -> Pair:
        u = -logsumexp(k + uv[1], 1)
        return u, -logsumexp(k + u[:, None], 0)

    u, v = lax.fori_loop(0, steps, step, (jnp.zeros(len(x), x.dtype), jnp.zeros(len(y), x.dtype)))
    return (jnp.exp(k + u[:, None] + v) * c).sum()


def lennard_jones(x: Array) -> Array:
    same = jnp.eye(len(x), dtype=bool)
    s = (1 / jnp.where(same, 1, squared_distances(x, x))) ** 3
    return 2 * jnp.where(same, 0, s * s - s).sum()


def laplacian(u: Array) -> Array:
    padded = jnp.pad(u, 1)
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:] - 4 * u


def wave(speed: Array, start: Array, steps: int) -> Array:
    return jnp.square(lax.fori_loop(0, steps, lambda _, u: (u[1], 2 * u[1] - u[0] + speed**2 * laplacian(u[1])), (start, start))[1]).mean()


def asian_call(market: Array, key: Array, paths: int, steps: int) -> Array:
    spot, vol, rate = market
    moves = jax.random.normal(key, (paths, steps)) * (vol / math.sqrt(steps)) + (rate - 0.5 * vol**2) / steps
    return jax.nn.relu((spot * jnp.exp(moves.cumsum(1))).mean(1) - 100).mean() * jnp.exp(-rate)


def objective(x: Array, a: Array) -> Array:
    return (jnp.square(x[1:] - x[:-1] ** 2) + jnp.square(1 - x[:-1])).mean() + logsumexp(a @ x)


both = jax.value_and_grad
MLP_SIZES = (784, 512, 512, 512, 512, 10)

# Each is a function, and what makes its arguments.
WORKLOADS: dict[str, tuple[Callable[..., object], Callable[[Stream], tuple[object, ...]]]] = {
    "mlp": (mlp_step, lambda s: (s.layers(*MLP_SIZES), s.layers(*MLP_SIZES), s.f32(1, 128, 784), s.indices(10, 128))),
    "perexample": (per_example, lambda s: (s.layers(128, 128, 128, 10), s.f32(1, 256, 128), s.indices(10, 256))),
    "cnn": (both(cnn), lambda s: (s.layers(9 * 3, 16, 9 * 16, 32, 8 * 8 * 32, 10), s.f32(1, 32, 32, 32, 3), s.indices(10, 32))),
    "transformer": (
        both(transformer),
        lambda s: (
            [s.f32(0.2, 256, 8, 32) for _ in range(3)]
            + [s.f32(0.1, 8, 32, 256), s.f32(0.1, 256, 1024), s.f32(0.1, 1024, 256), s.f32(1, 256), s.f32(1, 256)],
            s.f32(1, 8, 128, 256),
        ),
    ),
    "gnn": (
        both(gnn),
        lambda s: (
            (s.f32(1, 20_000, 64), s.f32(0.1, 64, 64), s.f32(0.1, 64, 64)),
            *(s.indices(20_000, 10_000), s.indices(10_000, 100_000), s.indices(10_000, 100_000), s.f32(1, 100_000)),
        ),
    ),
    "pinn": (both(pinn), lambda s: (s.layers(2, 64, 64, 64, 64, 64, 64, 1), s.f32(1, 2048, 2))),
    "gp500": (both(gp), lambda s: (np.array([0, 0, -2.0]), s.f64(2, 500, 4), s.f64(1, 500))),
    "gp1500": (both(gp), lambda s: (np.array([0, 0, -2.0]), s.f64(2, 1500, 4), s.f64(1, 1500))),
    "logistic": (both(logistic), lambda s: (s.f64(0.3, 50), s.f64(1, 100_000, 50), s.f64(1, 100_000))),
    "logistic_hessian": (jax.hessian(logistic), lambda s: (s.f64(0.3, 50), s.f64(1, 100_000, 50), s.f64(1, 100_000))),
    "hierarchical": (
        both(hierarchical),
        lambda s: (
            (s.f64(1, 1000), s.f64(1, 1000), s.f64(1, 200), s.f64(1, 4)),
            *(s.indices(1000, 100_000), s.indices(200, 100_000), s.f64(1, 100_000), s.f64(1, 100_000)),
        ),
    ),
    "hmm": (both(hmm), lambda s: ((s.f64(2, 16, 16), s.f64(2, 16, 50)), s.indices(50, 5000))),
    "kalman": (both(kalman), lambda s: ((s.f64(0.5, 6, 6), s.f64(1, 3, 6), s.f64(1, 6), s.f64(1, 3)), s.f64(1, 1000, 3))),
    "sinkhorn": (both(partial(sinkhorn, steps=50)), lambda s: (s.f32(1, 500, 3), s.f32(1, 500, 3))),
    "lennardjones": (both(lennard_jones), lambda s: (s.lattice(10),)),
    "wave": (both(partial(wave, steps=100)), lambda s: (s.f32(0.6, 256, 256), s.f32(1, 256, 256))),
    "greeks": (both(partial(asian_call, paths=100_000, steps=50)), lambda s: (np.array([100, 0.2, 0.05]), jax.random.key(0))),
    "solve": (jnp.linalg.solve, lambda s: (s.f64(1, 1000, 1000), s.f64(1, 1000))),
    "sort": (jnp.sort, lambda s: (s.f64(1, 1_000_000),)),
    "argsort": (jnp.argsort, lambda s: (s.f64(1, 1_000_000),)),
    "cumsum": (jnp.cumsum, lambda s: (s.f64(1, 1_000_000),)),
    "hessian": (jax.hessian(objective), lambda s: (s.f64(1, 200), s.f64(0.3, 400, 200))),
}
