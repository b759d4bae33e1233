"""Writes ops.jsonl, which `make references` does: JAX's value, gradient and Hessian for each operation.

Each operation is a function of a matrix a and a vector v. Its derivatives are those of the sum of its elements,
weighted by cos(0), cos(1), ..., with respect to the elements of a and then of v. frontend/reference_test.go has
the same operations in aotc's language.
"""

import json
from collections.abc import Callable

import jax
import jax.numpy as jnp
import jax.scipy as jsp
from jax import Array, lax

jax.config.update("jax_enable_x64", True)

A = jnp.array([[1.7, -0.4, 0.35], [0.25, -2.2, 0.6], [-1.9, 0.15, 1.3]])
V = jnp.array([0.8, 0.3, 0.55])
PICKS = jnp.array([2, 0, 2])

type Op = Callable[[Array, Array], Array]


def of_a(f: Callable[[Array], Array]) -> Op:
    return lambda a, v: f(a)


def of_v(f: Callable[[Array], Array]) -> Op:
    return lambda a, v: f(v)


def positive(a: Array) -> Array:
    return a @ a.T + jnp.eye(3)


def tall(a: Array, v: Array) -> Array:
    return jnp.concatenate([a, v[None]])


def scan(a: Array, v: Array, reverse: bool) -> Array:
    def step(h: Array, x: Array) -> tuple[Array, Array]:
        return jnp.tanh(h * x + v), h * h

    last, stacked = lax.scan(step, v, a, reverse=reverse)
    return stacked + last


def top_two(a: Array, v: Array) -> Array:
    values, index = lax.top_k(a * v, 2)
    return values * (index + 1)


def picked(a: Array, v: Array) -> Array:
    places = jnp.flatnonzero(A > 0)
    return v * jnp.sum(jnp.log(a.reshape(-1)[places]) * places)


def rk4(a: Array, v: Array) -> Array:
    ys, h = [v], 0.25
    for t in (0, 0.25, 0.5, 0.75):
        y = ys[-1]
        k1 = a @ y * t
        k2 = a @ (y + h / 2 * k1) * (t + h / 2)
        k3 = a @ (y + h / 2 * k2) * (t + h / 2)
        k4 = a @ (y + h * k3) * (t + h)
        ys.append(y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4))
    return jnp.stack(ys[::2])


def orientation(rows: Array) -> Array:
    """Returns the sign of the first large element of each row, which aotc makes positive."""
    large = jnp.abs(rows) >= 0.9 * jnp.abs(rows).max(1, keepdims=True)
    return jnp.sign(rows[jnp.arange(len(rows)), large.argmax(1)])


def eigh(a: Array, v: Array) -> Array:
    values, vectors = jnp.linalg.eigh(a * v)
    return tall(vectors * orientation(vectors.T), values)


def svd(a: Array) -> Array:
    u, s, vt = jnp.linalg.svd(a, full_matrices=False)
    return jnp.concatenate([u * orientation(vt), s[None], vt.T * orientation(vt)])


def parts(z: Array) -> Array:
    return jnp.stack([z.real, z.imag])


def image(a: Array, v: Array) -> Array:
    """Returns a batch of one picture, of 4 by 3 pixels and two channels."""
    return jnp.stack([tall(a, v), tall(a * a, v) * v], -1)[None]


def conv(x: Array, kernel: Array, stride: tuple[int, int], padding: str, dilation: tuple[int, int], groups: int) -> Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, stride, padding, None, dilation, layout, feature_group_count=groups)


def mean_pool(x: Array) -> Array:
    def sums(x: Array) -> Array:
        return lax.reduce_window(x, 0.0, lax.add, (1, 3, 2, 1), (1, 2, 1, 1), "SAME")

    return sums(x) / sums(jnp.ones_like(x))


OPS: dict[str, Op] = {
    "Add": jnp.add,
    "Sub": jnp.subtract,
    "Mul": jnp.multiply,
    "Div": jnp.divide,
    "Rem": jnp.fmod,
    "Pow": lambda a, v: v**a,
    "Pow/whole": lambda a, v: a**3 + a**-2,
    "Maximum": jnp.maximum,
    "Minimum": jnp.minimum,
    "Clamp": lambda a, v: jnp.clip(a, -v, v),
    "Where": lambda a, v: jnp.where(a > 0.2, a * a, v * v * a),
    "Atan2": jnp.arctan2,
    "LogAddExp": jnp.logaddexp,
    "Eq": lambda a, v: a * (jnp.round(a) == jnp.round(v)),
    "Ne": lambda a, v: a * (jnp.round(a) != jnp.round(v)),
    "Lt": lambda a, v: a * (a < v),
    "Le": lambda a, v: a * (a <= v),
    "Gt": lambda a, v: a * (a > v),
    "Ge": lambda a, v: a * (a >= v),
    "And": lambda a, v: a * ((a > 0) & (v > 0.5)),
    "Or": lambda a, v: a * ((a > 0) | (v > 0.6)),
    "Xor": lambda a, v: a * ((a > 0) ^ (v > 0.5)),
    "Not": lambda a, v: a * ~(a > 0),
    "Shl": lambda a, v: a * (PICKS << 3),
    "Shr": lambda a, v: a * (-PICKS * 5 >> 2),
    "IsNaN": lambda a, v: a * jnp.isnan(jnp.log(a)),
    "IsInf": lambda a, v: a * jnp.isinf(1 / jnp.round(a)),
    "As": lambda a, v: a * (a * 3).astype(jnp.int32),
    "Neg": of_a(jnp.negative),
    "Abs": of_a(jnp.abs),
    "Sign": lambda a, v: jnp.sign(a) * a,
    "Floor": lambda a, v: jnp.floor(a) * a,
    "Ceil": lambda a, v: jnp.ceil(a) * a,
    "Round": lambda a, v: jnp.round(a) * a,
    "Square": of_a(jnp.square),
    "Sqrt": of_v(jnp.sqrt),
    "Exp": of_a(jnp.exp),
    "Expm1": of_a(jnp.expm1),
    "Log": of_v(jnp.log),
    "Log1p": of_v(jnp.log1p),
    "Sin": of_a(jnp.sin),
    "Cos": of_a(jnp.cos),
    "Tan": of_a(jnp.tan),
    "Asin": of_v(jnp.arcsin),
    "Acos": of_v(jnp.arccos),
    "Atan": of_a(jnp.arctan),
    "Sinh": of_a(jnp.sinh),
    "Cosh": of_a(jnp.cosh),
    "Tanh": of_a(jnp.tanh),
    "Sigmoid": of_a(jax.nn.sigmoid),
    "Softplus": of_a(jax.nn.softplus),
    "Erf": of_a(jsp.special.erf),
    "Lgamma": lambda a, v: jsp.special.gammaln(v * 9 + a),
    "Erfc": of_a(jsp.special.erfc),
    "ErfInv": of_v(jsp.special.erfinv),
    "NormalCDF": of_a(jsp.special.ndtr),
    "LogNormalCDF": of_a(jsp.special.log_ndtr),
    "Digamma": lambda a, v: jsp.special.digamma(v * 3 + a),
    "Asinh": of_a(jnp.arcsinh),
    "Acosh": lambda a, v: jnp.arccosh(v + 1),
    "Atanh": of_v(jnp.arctanh),
    "Cbrt": of_a(jnp.cbrt),
    "Sum": lambda a, v: (a * v).sum(0),
    "Mean": lambda a, v: (a * v).mean(-1),
    "Variance": lambda a, v: a.var(1),
    "Prod": lambda a, v: a.prod(1) * a.prod(),
    "Max": lambda a, v: (a * v).max(0),
    "Min": lambda a, v: (a * v).min(),
    "Any": lambda a, v: v * (a > 1).any(0),
    "All": lambda a, v: v * (a > -2).all(1),
    "LogSumExp": lambda a, v: jsp.special.logsumexp(a, 1),
    "Softmax": lambda a, v: jax.nn.softmax(a, 0),
    "Norm": lambda a, v: jnp.linalg.norm(a, axis=1) * jnp.linalg.norm(v),
    "CumSum": lambda a, v: (a * v).cumsum(1),
    "CumProd": lambda a, v: a.cumprod(0),
    "CumMax": lambda a, v: lax.cummax(a * v, 1),
    "CumMin": lambda a, v: lax.cummin(a * v, 0),
    "CumLogSumExp": lambda a, v: lax.cumlogsumexp(a * v, 1),
    "TopK": top_two,
    "Nonzero": picked,
    "ArgMax": lambda a, v: v * a.argmax(1),
    "ArgMin": lambda a, v: v * a.argmin(0),
    "Sort": lambda a, v: jnp.sort(a * v, 0),
    "ArgSort": lambda a, v: a * jnp.argsort(a, 1),
    "SearchSorted": lambda a, v: a * jnp.searchsorted(jnp.sort(v), a),
    "Reverse": lambda a, v: a[:, ::-1] * v,
    "Transpose": lambda a, v: a.T * v,
    "Reshape": lambda a, v: (a.T * v).reshape(-1),
    "Unsqueeze": lambda a, v: a * v[:, None],
    "Squeeze": lambda a, v: a[:, :1].squeeze(1) * v,
    "BroadcastTo": lambda a, v: jnp.broadcast_to(a * v, (2, 3, 3)),
    "Slice": lambda a, v: a[:, 1:] * v[:-1],
    "SliceStep": lambda a, v: (a * v)[:, ::2],
    "Pad": lambda a, v: jnp.pad(a * v, ((0, 0), (1, 2))),
    "Concat": lambda a, v: tall(a, v) * v,
    "Stack": lambda a, v: jnp.stack([a, a * v], -1),
    "At": lambda a, v: a[PICKS] * a[PICKS, 1],
    "Set": lambda a, v: a.at[1].set(v) * a,
    "AddAt": lambda a, v: a.at[PICKS].add(a * v) * a,
    "MaxAt": lambda a, v: a.at[PICKS].max(a * v) * a,
    "MinAt": lambda a, v: a.at[PICKS, 1].min(v * v - 1) * a,
    "TakeAlong": lambda a, v: jnp.take_along_axis(a, PICKS[:, None], 1) * v,
    "OneHot": lambda a, v: jax.nn.one_hot(PICKS, 3) * a,
    "Tril": lambda a, v: jnp.tril(a * v, -1),
    "Triu": lambda a, v: jnp.triu(a * v),
    "Diagonal": lambda a, v: jnp.diagonal(tall(a, v)) * v,
    "Diag": lambda a, v: jnp.diag(v * v),
    "Trace": lambda a, v: jnp.trace(a * v),
    "Outer": lambda a, v: jnp.outer(a[0], v),
    "Cross": jnp.cross,
    "Dot": lambda a, v: a @ a * (a @ v) * (v @ a) * (v @ v),
    "Dot/batch": lambda a, v: jnp.stack([a, a.T]) @ (a * v)[None],
    "Einsum": lambda a, v: jnp.einsum("ij,kj,k->ki", a, a, v),
    "Einsum/implicit": lambda a, v: jnp.einsum("...ii,j", jnp.stack([a, a * a]), v),
    "Convolve": lambda a, v: jnp.convolve(a.reshape(-1), v, "valid"),
    "Convolve/full": lambda a, v: jnp.convolve(a.reshape(-1), v),
    "Convolve/2-D": lambda a, v: jsp.signal.convolve2d(tall(a, v), a[:2], "same"),
    "StopGradient": lambda a, v: lax.stop_gradient(a) * a * v,
    "Scan": lambda a, v: scan(a, v, reverse=False),
    "Scan/reversed": lambda a, v: scan(a, v, reverse=True),
    "For": lambda a, v: lax.fori_loop(0, 3, lambda i, h: a[i] * h * h + i, v),
    "While": lambda a, v: v * a[0, 0] ** 4,
    "Cond": lambda a, v: jax.vmap(lambda r: lax.cond(r[0] > 0, lambda: r * v, lambda: r * r))(a),
    "Jacobian": lambda a, v: jax.jacfwd(lambda v: jnp.tanh(tall(a, v) @ v))(v),
    "Cholesky": lambda a, v: jnp.linalg.cholesky(positive(a)),
    "SolveLower": lambda a, v: jsp.linalg.solve_triangular(a, v, lower=True),
    "SolveUpper": lambda a, v: jsp.linalg.solve_triangular(a, a * v, lower=False),
    "Solve": jnp.linalg.solve,
    "Inverse": of_a(jnp.linalg.inv),
    "Det": of_a(jnp.linalg.det),
    "LogDet": lambda a, v: jnp.stack(jnp.linalg.slogdet(a)),
    "QR": lambda a, v: jnp.concatenate(jnp.linalg.qr(tall(a, v))),
    "LeastSquares": lambda a, v: jnp.linalg.lstsq(tall(a, v), jnp.append(v, 1))[0],
    "ConjugateGradients": lambda a, v: jnp.linalg.solve(positive(a), v),
    "Expm": lambda a, v: jsp.linalg.expm(a * v),
    "RK4": rk4,
    "Eigh": eigh,
    "SVD": lambda a, v: svd(tall(a, v)),
    "SVD/wide": lambda a, v: svd(tall(a, v).T),
    "fft.Forward": lambda a, v: parts(jnp.fft.fft(a + 1j * a * v)),
    "fft.Inverse": lambda a, v: parts(jnp.fft.ifft(a + 1j * a * v)),
    "fft.Real": lambda a, v: parts(jnp.fft.rfft(tall(a * v, v).T)),
    "fft.InverseReal": lambda a, v: jnp.fft.irfft(a + 1j * a * v, 4),
    "nn.Conv": lambda a, v: conv(image(a, v), image(a, v).reshape(2, 2, 2, 3), (2, 1), "SAME", (1, 2), 1),
    "nn.Conv/groups": lambda a, v: conv(image(a, v), image(a, v).reshape(2, 2, 1, 6), (1, 1), "VALID", (1, 1), 2),
    "nn.MaxPool": lambda a, v: lax.reduce_window(image(a, v), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 1, 2, 1), "SAME"),
    "nn.MeanPool": lambda a, v: mean_pool(image(a, v)),
}


def record(name: str, op: Op) -> str:
    def weighted(z: Array) -> Array:
        y = op(z[:9].reshape(3, 3), z[9:]).reshape(-1)
        return y @ jnp.cos(jnp.arange(y.size))

    z = jnp.append(A, V)
    arrays = {"a": A, "v": V, "value": op(A, V), "gradient": jax.grad(weighted)(z), "hessian": jax.hessian(weighted)(z)}
    return json.dumps({"op": name} | {key: array.tolist() for key, array in arrays.items()}, separators=(",", ":"))


if __name__ == "__main__":
    for name, op in OPS.items():
        print(record(name, op))
