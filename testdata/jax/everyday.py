"""Programs as JAX's users write them."""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental.ode import odeint
from jax.scipy import linalg, special, stats
from programs import Tree, program

with warnings.catch_warnings(action="ignore"):
    import jaxopt

# Four of the five programs that leak under JAX. The fifth has a callback, and is in special.py.


@program("f64[n,d]")
def hessian(x: Array) -> Array:
    return jax.hessian(lambda x: jnp.square(x).mean())(x)


@program({"Gain": "f32[b,h]", "H0": "f32[b,h]"}, "f32[t,b,h]")
def scan_grad(p: Tree, xs: Array) -> Tree:
    def loss(p: Tree) -> Array:
        def step(h: Array, x: Array) -> tuple[Array, Array]:
            h = x * p["Gain"] * h
            return h, h

        return lax.scan(step, p["H0"], xs)[1].sum() + 1

    return jax.value_and_grad(loss)(p)


@program("i32[]", "f32[d]", "f32[d]", i32=(-2, 4))
def pick(i: Array, x: Array, y: Array) -> Array:
    return lax.switch(i, [lambda: x, lambda: y])


@program("f64[n]", "f64[]", forward=False)
def fit(x0: Array, target: Array) -> Array:
    return jaxopt.LBFGS(lambda x, t: jnp.square(x - t).sum(), maxiter=100).run(x0, target).params


# Optimisers and differential equations.


@program("f64[d]", "f64[n,d]", "bool[n]", forward=False)
def lbfgs_logistic(w0: Array, x: Array, y: Array) -> Array:
    def loss(w: Array, x: Array, y: Array) -> Array:
        return jax.nn.softplus(jnp.where(y, -1, 1) * (x @ w)).mean() + 0.1 * w @ w

    return jaxopt.LBFGS(loss, maxiter=200, tol=1e-9).run(w0, x, y).params


@program("f64[2]", "f64[4]", forward=False)
def ode_grad(y0: Array, rates: Array) -> Tree:
    def slope(y: Array, _: Array, r: Array) -> Array:
        return jnp.stack([r[0] * y[0] - r[1] * y[0] * y[1], r[2] * y[0] * y[1] - r[3] * y[1]])

    return jax.value_and_grad(lambda r: odeint(slope, jnp.exp(y0), jnp.linspace(0, 2, 5), jnp.exp(r)).sum())(rates)


@program("f64[4,4]", "f64[2,4]", "f64[t,2]")
def kalman(a: Array, c: Array, ys: Array) -> Tree:
    def step(state: tuple[Array, Array], y: Array) -> Tree:
        mean, cov = 0.5 * a @ state[0], 0.25 * a @ state[1] @ a.T + jnp.eye(4)
        gain = jnp.linalg.solve(c @ cov @ c.T + jnp.eye(2), c @ cov).T
        mean = mean + gain @ (y - c @ mean)
        return (mean, cov - gain @ c @ cov), mean

    return lax.scan(step, (jnp.zeros(4), jnp.eye(4)), ys)[1]


# Neural networks.

MLP = [{"w": "f32[d,h]", "b": "f32[h]"}, {"w": "f32[h,k]", "b": "f32[k]"}]
CNN = {"first": "f32[3,3,1,4]", "second": "f32[3,3,4,8]", "dense": "f32[32,3]"}


def cross_entropy(logits: Array, labels: Array) -> Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], axis=1).mean()


@program(MLP, "f32[n,d]")
def mlp(layers: Tree, x: Array) -> Array:
    return jax.nn.relu(x @ layers[0]["w"] + layers[0]["b"]) @ layers[1]["w"] + layers[1]["b"]


@program(MLP, "f32[n,d]", "i32[n]")
def mlp_grad(layers: Tree, x: Array, labels: Array) -> Tree:
    return jax.value_and_grad(lambda p: cross_entropy(mlp(p, x), labels))(layers)


@program(CNN, "f32[b,16,16,1]")
def cnn(p: Tree, x: Array) -> Array:
    layout, window = ("NHWC", "HWIO", "NHWC"), (1, 2, 2, 1)
    x = jax.nn.relu(lax.conv_general_dilated(x, p["first"], (1, 1), "SAME", dimension_numbers=layout))
    x = lax.reduce_window(x, -jnp.inf, lax.max, window, window, "VALID")
    x = jax.nn.gelu(lax.conv_general_dilated(x, p["second"], (2, 2), "SAME", dimension_numbers=layout))
    x = lax.reduce_window(x, 0.0, lax.add, window, window, "VALID") / 4
    return x.reshape(x.shape[0], -1) @ p["dense"]


@program(CNN, "f32[b,16,16,1]", "i32[b]")
def cnn_grad(p: Tree, x: Array, labels: Array) -> Tree:
    return jax.value_and_grad(lambda p: cross_entropy(cnn(p, x), labels))(p)


@program("f32[3,16,16]", "f32[b,t,16]")
def attention(w: Array, x: Array) -> Array:
    normal = jax.nn.standardize(x)
    q, k, v = (jnp.einsum("btd,de->bte", normal, w[i]).reshape(*x.shape[:2], 4, 4) for i in range(3))
    return x + jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape)


@program("f32[d,h]", "f32[h,h]", "f32[t,d]")
def rnn_grad(w: Array, u: Array, xs: Array) -> Tree:
    def loss(w: Array, u: Array) -> Array:
        def step(h: Array, x: Array) -> tuple[Array, Array]:
            h = jnp.tanh(x @ w + 0.2 * h @ u)
            return h, jax.nn.sigmoid(h).sum()

        return lax.scan(jax.checkpoint(step), jnp.zeros(u.shape[0], u.dtype), xs)[1].mean()

    return jax.grad(loss, (0, 1))(w, u)


@program("f32[n,64]")
def baked_weights(x: Array) -> Array:
    """Closes over its weights, so that they become a large constant."""
    return jnp.tanh(x @ np.random.default_rng(0).normal(0, 0.1, (64, 64)).astype(np.float32))


@program("f32[d]", "f32[d]", "f32[d]", "f32[d]", "i32[]", i32=(1, 50))
def adam_step(p: Array, grad: Array, mean: Array, root: Array, count: Array) -> Tree:
    grad = grad / jnp.maximum(1, jnp.linalg.norm(grad))
    mean, square = 0.9 * mean + 0.1 * grad, 0.999 * root**2 + 0.001 * grad**2
    step = mean / (1 - 0.9**count) / (jnp.sqrt(square / (1 - 0.999**count)) + 1e-8)
    return p - 1e-3 * step, mean, jnp.sqrt(square), count + 1


# Statistics and linear algebra.


@program({"mu": "f64[]", "log_tau": "f64[]", "theta": "f64[k]"}, "i32[n]", "f64[n]")
def log_density(q: Tree, group: Array, y: Array) -> Tree:
    def density(q: Tree) -> Array:
        tau = jnp.exp(q["log_tau"])
        prior = stats.gamma.logpdf(tau, 2.0) + q["log_tau"] + stats.norm.logpdf(q["theta"], q["mu"], tau).sum()
        return prior + stats.t.logpdf(y, 3 + tau, q["theta"][group]).sum()

    return jax.value_and_grad(density)(q)


@program("f64[2]", "f64[n,d]", "f64[n]", constraints=("n >= 2",))
def gp_grad(theta: Array, x: Array, y: Array) -> Tree:
    def loss(theta: Array) -> Array:
        distances = jnp.square(x[:, None] - x[None]).sum(-1)
        lower = jnp.linalg.cholesky(jnp.exp(-distances * jnp.exp(theta[0])) + jnp.exp(theta[1]) * jnp.eye(x.shape[0]))
        return 0.5 * y @ linalg.cho_solve((lower, True), y) + jnp.log(jnp.diag(lower)).sum()

    return jax.value_and_grad(loss)(theta)


@program("f64[n,n]", "f64[n]")
def solve(a: Array, b: Array) -> Tree:
    return jnp.linalg.solve(a, b), *jnp.linalg.slogdet(a)


@program("f64[n,n]")
def eigh(a: Array) -> Tree:
    values, vectors = jnp.linalg.eigh(a + a.T)
    return values, (vectors * jnp.exp(values)) @ vectors.T  # free of the vectors' signs


@program("f64[n,d]", constraints=("n >= d",))
def svd(a: Array) -> Tree:
    u, s, vt = jnp.linalg.svd(a, full_matrices=False)
    return s, u @ vt


@program("f64[n,d]", constraints=("n >= d",))
def qr(a: Array) -> Tree:
    return tuple(jnp.linalg.qr(a))


@program("f64[b,16]")
def fft(x: Array) -> Tree:
    spectrum = jnp.fft.rfft(x)
    return jnp.abs(spectrum), jnp.fft.irfft(spectrum * spectrum.conj())


# Order, indices and sizes.


@program("f32[b,n]", constraints=("n >= 3",))
def order(x: Array) -> Tree:
    return jnp.sort(x), jnp.argsort(x), lax.top_k(x, 3), jnp.argmax(x, axis=1)


@program("f64[b,n]")
def cumulative(x: Array) -> Tree:
    return jnp.cumsum(x, axis=1), jnp.cumprod(x, axis=0), lax.cummax(x, axis=1, reverse=True), x.prod(axis=1)


@program("f32[n,d]", "i32[m]", "f32[m,d]", i32=(-25, 25))
def indexing(x: Array, i: Array, v: Array) -> Tree:
    """The indices may be negative, repeated or out of range."""
    reads = x[i], jnp.take(x, i, axis=0), lax.dynamic_slice_in_dim(x, i[0], 1)
    writes = x.at[i].add(v), x.at[i].max(v), x.at[i[0]].set(v[0]), jax.ops.segment_sum(v, i, x.shape[0])
    return reads, writes


@program("f64[n]", "f64[m]", constraints=("n >= 2",))
def sizes(x: Array, y: Array) -> Tree:
    joined = jnp.concatenate([x, y])
    return jnp.diff(joined), x[::2], jnp.pad(x, (1, 2)), jnp.outer(x, y).ravel(), jnp.roll(x, 1), x[: x.shape[0] // 2].mean()


@program("f64[16]", "f64[m]")
def interpolate(y: Array, at: Array) -> Array:
    return jnp.interp(at, jnp.linspace(-1, 1, 16), y)


@program("i32[n]", "i32[n]", i32=(-4, 40))
def integers(a: Array, b: Array) -> Tree:
    """A divisor may be 0, and a shift negative or longer than the word."""
    return a // b, a % b, lax.div(a, b), lax.rem(a, b), a << b, a >> b, lax.shift_right_logical(a, b), lax.population_count(a)


# Random numbers, special functions and derivative rules.


@program("u32[2]", "f32[n]")
def random_normal(seed: Array, mean: Array) -> Tree:
    first, second = jax.random.split(jax.random.wrap_key_data(seed))
    return mean + jax.random.normal(first, mean.shape, mean.dtype), jax.random.categorical(second, mean)


@program("u32[2]", "f64[n]")
def random_gamma(seed: Array, log_shape: Array) -> Array:
    return jax.random.gamma(jax.random.wrap_key_data(seed), jnp.exp(log_shape))


@program("f64[n]")
def special_functions(x: Array) -> Tree:
    p = jnp.exp(x)
    errors = special.erf(x), special.erfc(x), special.erfinv(x), special.log_ndtr(x)
    gammas = special.gammaln(p), special.digamma(p), special.gammainc(p, p), special.betainc(p, p, jnp.abs(x))
    return errors, gammas, special.i0e(x), jnp.arcsin(x), jnp.arcsinh(x), jnp.sinh(x), jnp.cbrt(x)


@program("f64[n]")
def custom_rule(x: Array) -> Array:
    """JAX's slope is 1 + sigmoid(x). Neither the rule nor stop_gradient is in the module."""
    rounded = jax.custom_jvp(lambda x: jnp.round(x))
    rounded.defjvps(lambda dx, _y, _x: dx)
    return rounded(x) + jax.nn.softplus(x) + lax.stop_gradient(x**2)
