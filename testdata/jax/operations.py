"""Programs that reach the corners of each op, which everyday ones miss."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy import linalg, signal, special
from programs import Tree, program


def pair(z: Array) -> tuple[Array, Array]:
    return z.real, z.imag


# Sizes.


@program("f32[2*n]", "f32[n+1,d]", x64=False)
def size_formulas(x: Array, y: Array) -> Tree:
    n = x.shape[0] // 2
    return x.reshape(n, 2) * y[1:, :1], x[1::3], x[::-1], x[: n % 3], jnp.tile(y, (2, 1)), jnp.arange(n) / n, x[-1], jnp.repeat(x, 2)


@program("f64[n,d]", "f64[m]", constraints=("n >= 5", "m >= d"))
def size_extremes(x: Array, y: Array) -> Tree:
    padded = lax.pad(x, 0.5, ((1, -2, 2), (-1, 3, 0)))
    eye = jnp.eye(x.shape[0], x.shape[1])
    return padded, x[2:-2], x[:100], y[: x.shape[1]] * x, jnp.tril(x, 1), eye, x.T.reshape(-1)[3:], jnp.trace(x), x[-3:, ::-2]


@program("f64[n]", "i32[]", "f64[3]", constraints=("n >= 3",), i32=(-30, 30))
def moving_slices(x: Array, i: Array, v: Array) -> Tree:
    half = lax.dynamic_slice_in_dim(x, i, x.shape[0] // 2)
    return half, lax.dynamic_update_slice(x, v, (i,)), x.at[1:-1].add(1.0), x.at[:2].set(v[:2]), x.at[-1].multiply(v[0]), jnp.roll(x, i)


@program("f64[b,m,2]", "i32[b,k]", "f64[b,k,2]", i32=(-12, 12))
def batched_indexing(x: Array, i: Array, v: Array) -> Tree:
    def each(x: Array, i: Array, v: Array) -> Tree:
        clipped = x.at[i].get(mode="clip"), x.at[i].add(v, mode="clip")
        return x[i], clipped, x.at[i].add(v), x.at[i].subtract(v), lax.dynamic_slice_in_dim(x, i[0], 1), x[:, i], x[i, i]

    return jax.vmap(each)(x, i, v), jnp.take_along_axis(x, i[..., None], 1, mode="fill", fill_value=7)


@program("f64[6,5]", "i32[n]", "f64[n,5]", order=0, i32=(-8, 8))
def other_scatters(x: Array, i: Array, v: Array) -> Tree:
    numbers = lax.ScatterDimensionNumbers((1, 2), (), (0,))
    blocks = lax.scatter_add(x, i[:, None], jnp.stack([v, 2 * v], 1), numbers)
    counts = jnp.bincount(abs(i), length=5), jnp.unique(jnp.resize(i, (8,)), size=4), jnp.nonzero(x > 0, size=9)
    bools = (x > 0).at[i].max(v > 0), (x > 0).at[i].min(v > 0)
    return x.at[i].min(v, mode="clip"), x.at[i].multiply(v), x.at[i].apply(jnp.sin), bools, blocks, counts


# Loops and branches.


@program("f64[d]", "f64[t,d]", "f64[t]", order=2)
def scans(h: Array, xs: Array, ws: Array) -> Tree:
    def step(h: Array, x: Tree) -> Tree:
        h = jnp.tanh(h * x[1] + x[0])
        return h, (h.sum(), lax.scan(lambda c, e: (c * e + 1, c), x[1], h)[1])

    shifted = lax.fori_loop(1, xs.shape[0], lambda i, a: a.at[i].add(0.5 * a[i - 1]), xs)
    return lax.scan(step, h, (xs, ws), reverse=True), shifted


@program("f32[6,d]", "f32[d]", x64=False)
def unrolled_scan(xs: Array, h: Array) -> Tree:
    both_ways = lax.fori_loop(0, 6, lambda i, a: a.at[5 - i].set(xs[i] * xs[5 - i]), xs)
    partly = lax.fori_loop(2, 5, lambda i, a: a.at[i].set(h), xs)
    return lax.scan(lambda h, x: (jnp.sin(h + x), h), h, xs, unroll=4), both_ways, partly, lax.fori_loop(3, 1, lambda _, h: 2 * h, h)


@program("f64[n]", "i32[n]", order=0, i32=(-1, 9))
def loops_on_data(x: Array, counts: Array) -> Tree:
    def each(x: Array, count: Array) -> Tree:
        halved = lax.while_loop(lambda s: abs(s[0]) > 0.01, lambda s: (s[0] / 2, s[1] + 1), (x, 0))
        return lax.fori_loop(0, count, lambda i, y: jnp.cos(y) + i, x), halved, lax.switch(count, [jnp.sin, jnp.cos, jnp.exp], x)

    return jax.vmap(each)(x, counts), lax.map(lambda args: each(*args), (x, counts))


@program("f64[n]", "f64[]", order=2)
def branches(x: Array, p: Array) -> Tree:
    here = lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos)
    return lax.cond(p > 0, lambda: x**3 * p, lambda: jnp.exp(x * p)), lax.cond(p < 0, jnp.cumsum, jnp.square, x), here


# Elements.


@program("f64[n]", "f64[n]", order=2)
def elementary(x: Array, y: Array) -> Tree:
    inverses = jnp.arctan2(x, y), jnp.arccos(x), jnp.arctanh(x), jnp.arccosh(2 + x), jnp.arctan(x)
    powers = abs(x) ** y, x**2.0, x**-3, jnp.exp2(x), jnp.hypot(x, y), lax.rsqrt(abs(x)), jnp.expm1(x), jnp.cosh(x), jnp.tan(x)
    return inverses, powers, jnp.logaddexp(x, y), jnp.sinc(x), jnp.clip(x, -0.5, y), jnp.mod(x, y), jax.nn.elu(x), jax.nn.silu(x)


@program("f64[n]")
def special_slopes(x: Array) -> Tree:
    """These are all of special_functions that JAX can differentiate."""
    p = jnp.exp(x)
    errors = special.erf(x), special.erfc(x), special.erfinv(x), special.log_ndtr(x)
    gammas = special.gammaln(p), special.digamma(p), special.gammainc(p, p), special.betainc(1.5, 2.5, jnp.abs(x))
    return errors, gammas, special.i0e(x), jnp.arcsin(x), jnp.arcsinh(x), jnp.sinh(x), jnp.cbrt(x)


@program("f32[n]", "i32[n]", order=0, i32=(-70, 70))
def rounding(x: Array, i: Array) -> Tree:
    z = jnp.concatenate([i / jnp.float32(2), x, jnp.float32([0, -0.0, jnp.inf, -jnp.inf, jnp.nan, -jnp.nan, 1e30])])
    whole = jnp.ceil(z), jnp.round(z), lax.round(z), jnp.trunc(z), jnp.sign(z), z.astype(jnp.int32), z.astype(jnp.uint32)
    bits = jnp.signbit(z), jnp.isfinite(z), jnp.frexp(x), jnp.nextafter(x, 1), lax.reduce_precision(z * 999, 5, 10), lax.clz(i)
    words = lax.bitcast_convert_type(i.astype(jnp.int64), jnp.uint32)
    return whole, bits, words, lax.bitcast_convert_type(words, jnp.int64), i ** (i % 4), jnp.gcd(i, 12), jnp.bitwise_xor.reduce(i)


@program("f64[n]", "f64[n]")
def complex_functions(a: Array, b: Array) -> Tree:
    z, w = lax.complex(a, b), lax.complex(2 * b, a - 0.5)
    functions = jnp.exp, jnp.expm1, jnp.log, jnp.log1p, jnp.sqrt, lax.rsqrt, jnp.sin, jnp.cos, jnp.tan, jnp.tanh, jnp.sinh, jnp.cosh
    others = z * w, z / w, z**w, z**3, -z.conj(), jnp.where(a > b, z, w), jnp.cumsum(z), z.sum(), z @ w, jnp.pad(z, 1, constant_values=1j)
    carried = lax.scan(lambda c, x: (c * x + 1j, c), jnp.asarray(0j), z)[1], z.at[jnp.array([0, 0])].add(w[0]), jnp.sort(z)
    return [pair(y) for y in (*(f(z) for f in functions), *others, *carried)], abs(z), jnp.angle(z), z == w


# Reductions and order.


@program("f64[n,d]", "i32[n,d]", order=0)
def ties(x: Array, i: Array) -> Tree:
    z = jnp.where(i == 0, jnp.nan, jnp.where(i == 1, -0.0, jnp.round(x)))
    extremes = z.argmax(0), z.argmin(1), i.argmax(), (i > 0).argmin(0), jnp.nanargmax(z, 1), jnp.full_like(x, -jnp.inf).argmax(1)
    orders = jnp.argsort(z, 0), jnp.argsort(i, 1, descending=True), jnp.lexsort((x[:, 0], i[:, 0], i[:, 1] > 0)), jnp.sort(i > 0)
    both = lax.reduce((x, i), (1.0, jnp.int32(0)), lambda a, b: (a[0] * b[0], a[1] | b[1]), (0,))
    return extremes, orders, both, jnp.sort(z, 0), lax.sort((i, x), num_keys=2), lax.top_k(i, i.shape[1])


@program("f32[9,7]", x64=False)
def statistics(x: Array) -> Tree:
    running = lax.cumlogsumexp(x, 1), lax.cummin(x, 0), jnp.cumprod(x, 1), lax.associative_scan(jnp.add, x, reverse=True)
    found = jnp.searchsorted(jnp.sort(x[0]), x[1]), jnp.histogram(x, 4), jnp.partition(x, 2)[:, 2], lax.top_k(x, 2, axis=0)
    return running, found, jnp.median(x, 0), jnp.percentile(x, 30), jnp.cov(x), x.std(1), x.prod(0), jnp.polyval(x[0], x[1])


@program("f32[t,m]", constraints=("t >= 3", "m >= 2"))
def approximate_top(x: Array) -> Tree:
    return lax.approx_max_k(x, 2), lax.approx_min_k(x, x.shape[0] - 2, 0), lax.top_k(x, x.shape[1] - 1)


# Windows and products.


@program("f32[b,t,m,2]", constraints=("t >= 4", "m >= 4"), x64=False)
def pools(x: Array) -> Tree:
    mean = lax.reduce_window(x, 0.0, lax.add, (1, 2, 3, 1), (1, 2, 1, 1), "VALID")
    return mean, lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 1, 1, 1), "SAME")


@program("f64[2,9,8]", order=2)
def overlapping_pools(x: Array) -> Tree:
    x = jnp.round(2 * x) + 0 * x + (x - lax.stop_gradient(x))  # with ties
    wide = lax.reduce_window(x, jnp.inf, lax.min, (1, 5, 4), (1, 2, 3), ((0, 0), (2, 1), (0, 3)))
    spread = lax.reduce_window(x, 0.0, lax.add, (1, 2, 2), (1, 1, 2), "SAME", (1, 2, 1), (1, 1, 3))
    return spread**2, lax.stop_gradient(wide) * x[:, :4, :3]


@program("f64[2,9,8]")
def pools_with_ties(x: Array) -> Tree:
    x = jnp.round(2 * x) + (x - lax.stop_gradient(x))
    wide = lax.reduce_window(x, jnp.inf, lax.min, (1, 5, 4), (1, 2, 3), ((0, 0), (2, 1), (0, 3)))
    return wide, lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 2), (1, 2, 1), "SAME")


@program("f32[2,4,m,k]", "f32[6,4,3,2]", constraints=("m >= 5", "k >= 3"), x64=False)
def convolutions(x: Array, k: Array) -> Tree:
    strided = lax.conv(x, k, (2, 1), "VALID")
    dilated = lax.conv_general_dilated(x, k, (1, 1), ((2, -1), (0, 3)), (2, 1), (1, 2))
    grouped = lax.conv_general_dilated(x, k[:, :2], (1, 1), "SAME", feature_group_count=2)
    return strided, dilated, grouped, lax.conv_general_dilated(x, k[:4, :1], (1, 2), "VALID", feature_group_count=4)


@program("f64[3,7,2]", "f64[3,3,2,4]", "f64[5]", order=2)
def more_convolutions(x: Array, k: Array, v: Array) -> Tree:
    each = jax.vmap(lambda x, k: lax.conv_transpose(x[None], k, (2,), "SAME"))(x, k)
    pointwise = lax.conv_general_dilated(x, k[0, :1], (1,), "VALID", dimension_numbers=("NWC", "WIO", "NWC"))
    return each, pointwise, jnp.convolve(x[0, :, 0], v), signal.correlate2d(x[..., 0], k[0, :2, :, 0], "same")


@program("f64[b,n,d]", "f64[d,b,k]", "i32[n,k]", order=2)
def products(x: Array, y: Array, i: Array) -> Tree:
    mixed = jnp.einsum("bnd,dbk->knb", x, y), jnp.einsum("bnd,dbk,nk->", x, y, i), jnp.tensordot(x[0, 0], y[0], 0)
    return mixed, i.T @ i, (i > 0) @ (i > 1).T, jnp.kron(x[0], y[0])


@program("f64[b,6,5]")
def transforms(x: Array) -> Tree:
    z = jnp.fft.fft2(x)
    return pair(z), pair(jnp.fft.ifft(z, axis=1)), pair(jnp.fft.rfft2(x)), jnp.fft.irfft2(z, (6, 7)), jax.scipy.fft.dct(x)


# Linear algebra.


@program("f64[b,m,m]", "f64[b,m,k]", order=2)
def batched_solves(a: Array, b: Array) -> Tree:
    a = a + 4 * jnp.eye(a.shape[-1])
    upper = jnp.linalg.cholesky(a @ a.mT, upper=True)
    right = lax.linalg.triangular_solve(a, b.mT, left_side=False, lower=True, transpose_a=True, unit_diagonal=True)
    return jnp.linalg.solve(a, b), linalg.solve_triangular(upper, b, trans=1), right, jnp.linalg.det(a)


@program("f64[b,m,m]", order=2)
def cholesky_gradient(a: Array) -> Array:
    """The importer puts a kernel in place of JAX's rule."""
    return jax.grad(lambda a: jnp.sin(jnp.linalg.cholesky(a + 9 * jnp.eye(a.shape[-1]))).sum())(a)


@program("f64[5,3]", "f64[4,4]")
def factorisations(a: Array, s: Array) -> Tree:
    lus = linalg.lu(a), linalg.lu(a.T), linalg.lu_factor(s), jnp.linalg.inv(s), linalg.expm(s)
    spectra = jnp.linalg.svd(a, compute_uv=False), jnp.linalg.pinv(a.T), jnp.linalg.eigvalsh(s, "U"), jnp.linalg.lstsq(a, a[:, 0] ** 2)[0]
    return lus, spectra, linalg.solve(s @ s.T + jnp.eye(4), s[0], assume_a="pos")


@program("f32[5,3]", "f32[2,4,4]", order=0, x64=False)
def complete_bases(a: Array, s: Array) -> Tree:
    u, values, vt = jnp.linalg.svd(a)
    _, _, wide = jnp.linalg.svd(a.T)
    bases = u[:, :3] * values @ vt, u.T @ u, wide @ wide.T, tuple(jnp.linalg.qr(a, "complete")), tuple(jnp.linalg.qr(a.T))
    failed = jnp.linalg.cholesky(jnp.stack([s[0] @ s[0].T + 1, -jnp.eye(4)])), jnp.linalg.slogdet(s.at[0, 1].set(0)).sign
    return bases, failed, tuple(jnp.linalg.qr(a, "raw")), jnp.linalg.qr(s, "r"), jnp.linalg.qr(jnp.triu(a), "r")


@program("f64[4,4]", "f64[4,4]")
def complex_matrices(re: Array, im: Array) -> Tree:
    a = lax.complex(re, im)
    lower = jnp.linalg.cholesky(a @ a.conj().T + jnp.eye(4))
    adjoint = linalg.solve_triangular(a + 2, a, trans="C")
    return [pair(z) for z in (jnp.linalg.solve(a, a.T[0]), lower, adjoint, jnp.linalg.det(a), *jnp.linalg.qr(a[:, :3]))]


@program("f64[5,3]", "f64[5,3]")
def complex_spectra(re: Array, im: Array) -> Tree:
    """The results do not depend on the phases of the vectors."""
    a = lax.complex(re, im)
    values, vectors = jnp.linalg.eigh(a[:3] + a[2:].T)
    u, s, vt = jnp.linalg.svd(a, full_matrices=False)
    whole = jnp.linalg.svd(lax.stop_gradient(a.T))[2]
    products = vectors * jnp.exp(1j * values) @ vectors.conj().T, u * s**2 @ vt, whole @ whole.conj().T, jnp.linalg.pinv(a.T)
    return values, s, [pair(z) for z in products]


@program("f64[b,3,6]", "f64[b,6,2]")
def tridiagonal(d: Array, b: Array) -> Array:
    return lax.linalg.tridiagonal_solve(d[:, 0].at[:, 0].set(0), d[:, 1], d[:, 2].at[:, -1].set(0), b)


@program("f64[n,n]", "f64[n]", forward=False)
def iterative_solve(a: Array, b: Array) -> Array:
    return jax.scipy.sparse.linalg.cg(a @ a.T + jnp.eye(a.shape[0]), b, tol=1e-13)[0]


# Random numbers.


@program("u32[2]", "f32[n]", x64=False, u32=(0, 2**32))
def samplers(seed: Array, x: Array) -> Tree:
    keys = jax.random.split(jax.random.fold_in(jax.random.wrap_key_data(seed), 3), 8)
    dropped = jnp.where(jax.random.bernoulli(keys[0], 0.7, x.shape), x, 0)
    whole = jax.random.randint(keys[1], x.shape, -5, 99), jax.random.permutation(keys[2], 9), jax.random.poisson(keys[3], 12.5, (4,))
    real = jax.random.truncated_normal(keys[4], -1, 2, x.shape), jax.random.beta(keys[5], 2, 0.5, (3,))
    return dropped, whole, real, jax.random.choice(keys[6], 7, (3,), replace=False), jax.random.uniform(keys[7], (10, 10))


# Derivatives that are not those of the ops.


@program("f64[n]", "f64[]", order=2)
def erased_rules(x: Array, w: Array) -> Array:
    """Its Hessian is not symmetric, and relu is taken at 0."""
    return lax.stop_gradient(x) * x**2 * w + jax.nn.relu(x - lax.stop_gradient(x)) * w


@program("f64[n]")
def reversed_gradient(x: Array) -> Array:
    """It has a custom_vjp that is linear."""
    flip = jax.custom_vjp(lambda x: x)
    flip.defvjp(lambda x: (x, None), lambda _, dy: (-2 * dy,))
    return flip(jnp.sin(x))


@program("f64[n]", forward=False)
def clipped_gradient(x: Array) -> Array:
    """It has one that is not."""
    clip = jax.custom_vjp(lambda x: x)
    clip.defvjp(lambda x: (x, None), lambda _, dy: (jnp.clip(dy, -0.5, 0.5),))
    return clip(jnp.sin(x))
