"""Writes densities.jsonl, which `make references` does: log-densities with their first and second derivatives.

A line holds a form of a distribution, an element type, and arguments that the type holds exactly: x, and then the
parameters. The value of an everyday case is SciPy's, once mpmath has confirmed it. All else is mpmath's, as SciPy
loses its digits at huge counts and overflows in the tails. The Hessian is its lower triangle, by rows.

The argument, 2 by default, is the number of random cases for each size of parameter.
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import mpmath as mp
import numpy as np
from scipy import special, stats

type Real = Any  # mpmath has no types
type Case = tuple[float, ...]

mp.mp.dps = 90
rng = np.random.default_rng(1)
REPEATS = int(sys.argv[1]) if len(sys.argv) > 1 else 2
EVERYDAY = [0.4, 3.0, 25.0]
EXTREME = [1e-30, 1e-5, 600.0, 2e3, 1e5, 1e9, 1e12, 1e15]


def normal(x: Real, mean: Real, scale: Real) -> Real:
    return -(((x - mean) / scale) ** 2) / 2 - mp.log(scale * mp.sqrt(2 * mp.pi))


def student(x: Real, loc: Real, scale: Real, df: Real) -> Real:
    peak = mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2) - mp.log(scale * mp.sqrt(df * mp.pi))
    return peak - (df + 1) / 2 * mp.log1p(((x - loc) / scale) ** 2 / df)


def gamma(x: Real, shape: Real, rate: Real) -> Real:
    return shape * mp.log(rate) + (shape - 1) * mp.log(x) - rate * x - mp.loggamma(shape)


def dirichlet(*args: Real) -> Real:
    x, alpha = args[: len(args) // 2], args[len(args) // 2 :]
    return mp.loggamma(sum(alpha)) + sum((a - 1) * mp.log(p) - mp.loggamma(a) for p, a in zip(x, alpha, strict=True))


def poisson(k: Real, rate: Real) -> Real:
    return k * mp.log(rate) - rate - mp.loggamma(k + 1)


def binomial(k: Real, n: Real, logit: Real) -> Real:
    ways = mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)
    return ways - k * mp.log1p(mp.exp(-logit)) - (n - k) * mp.log1p(mp.exp(logit))


def negative_binomial(k: Real, n: Real, logit: Real) -> Real:
    return binomial(n, n + k, logit) + mp.log(n / (n + k))


def bivariate(x: Real, y: Real, mx: Real, my: Real, a: Real, b: Real, c: Real) -> Real:
    """The covariance is [[a, b], [b, c]]."""
    det, dx, dy = a * c - b * b, x - mx, y - my
    return -(c * dx * dx - 2 * b * dx * dy + a * dy * dy) / (2 * det) - mp.log(2 * mp.pi * mp.sqrt(det))


def logit_of(p: Real) -> Real:
    return mp.log(p) - mp.log1p(-p)


def around(size: float) -> float:
    return size * rng.uniform(0.5, 1.5)


def near(mean: float, deviation: float) -> float:
    """A positive number that is most often within a few deviations, and otherwise within a small factor."""
    x = mean + deviation * rng.normal()
    return x if x > 0 and rng.random() < 0.7 else mean * 10 ** rng.uniform(-0.7, 0.7)


def placed(size: float) -> Case:
    return size * rng.normal() * 3, size * rng.normal(), around(size)


def gamma_case(size: float) -> Case:
    shape, rate = around(size), around(2)
    return near(shape, shape**0.5) / rate, shape, rate


def beta_case(size: float) -> Case:
    a, b = around(size), around(size if rng.random() < 0.6 else 2)
    least, n = min(a, b), a + b
    x = min(near(least, (least * max(a, b) / n) ** 0.5) / n, 0.9)
    return (x, least, max(a, b)) if rng.random() < 0.5 or x < 1e-6 else (1 - x, max(a, b), least)


def dirichlet_case(size: float) -> Case:
    """The shares are multiples of 2⁻²⁴, so that they add up to exactly 1 in either type."""
    x, y = rng.integers(2**21, 2**22, 2) / 2**24
    shares = [x, y, 1 - x - y]
    return *shares, *(near(size * p, (size * p) ** 0.5) for p in shares)


def poisson_case(size: float) -> Case:
    rate = around(size)
    return round(near(rate, rate**0.5)), rate


def binomial_case(size: float) -> Case:
    n = round(around(size)) + 2
    p = rng.uniform(0.05, 0.95) if rng.random() < 0.6 else rng.uniform(0.1, 1.9) / n
    return min(round(near(n * p, (n * p * (1 - p)) ** 0.5)), n), n, p


def overdispersed_case(size: float) -> Case:
    """The count, N and the mean."""
    n, mean = (around(s) for s in [(size, size), (size, 5), (2, size)][rng.integers(3)])
    return min(round(near(mean, (mean + mean * mean / n) ** 0.5)), 1e16), n, mean


def bivariate_case(size: float) -> Case:
    return *(size**0.5 * rng.normal(size=4)), around(size), size * rng.uniform(-0.4, 0.4), around(size)


def with_last(case: Callable[[float], Case], change: Callable[..., float]) -> Callable[[float], Case]:
    """Gives a case's last parameter in another form."""

    def changed(size: float) -> Case:
        args = case(size)
        return *args[:-1], change(*args)

    return changed


@dataclass
class Form:
    name: str
    exact: Callable[..., Real]
    scipy: Callable[..., float]
    case: Callable[[float], Case]
    tails: tuple[Case, ...] = ()
    whole: int = 0  # how many of the first arguments are counts, which have no derivative


FORMS = [
    Form(
        "Normal", normal, stats.norm.logpdf, placed, ((1e150, 0, 1), (-1.5e154, 1, 1), (3e-310, 0, 1e-310), (1e19, 0, 1), (1e300, 0, 1e200))
    ),
    Form(
        "LogNormal",
        lambda x, mu, s: normal(mp.log(x), mu, s) - mp.log(x),
        lambda x, mu, s: stats.lognorm.logpdf(x, s, scale=np.exp(mu)),
        lambda size: (around(size), rng.normal(), around(2)),
        ((1e300, 0, 1), (1e-300, 1, 2)),
    ),
    Form("Laplace", lambda x, loc, s: -abs(x - loc) / s - mp.log(2 * s), stats.laplace.logpdf, placed, ((1e200, 0, 1), (-1e30, 1, 3))),
    Form(
        "Cauchy",
        lambda x, loc, s: student(x, loc, s, mp.mpf(1)),
        stats.cauchy.logpdf,
        placed,
        ((1e200, 0, 1), (-1e200, 1, 1e-200), (1e30, 0, 1e-20), (1e9, 0, 1), (2e9, 0, 1), (1e-9, 0, 1)),
    ),
    Form(
        "StudentT",
        student,
        lambda x, loc, s, df: stats.t.logpdf(x, df, loc, s),
        lambda size: (*placed(1), around(size)),
        (
            (1e200, 0, 1, 3),
            (-1e200, 1, 1e-200, 0.5),
            (1e200, 0, 1, 1e15),
            (1e30, 0, 1, 7),
            (1, 0, 1, 49),
            (1, 0, 1, 51),
            (2, 0, 1, 1e25),
            (1e7, 0, 1, 1e15),
        ),
    ),
    Form(
        "Uniform",
        lambda x, low, high: -mp.log(high - low),
        lambda x, low, high: stats.uniform.logpdf(x, low, high - low),
        lambda size: (size / 4, -around(size), around(size)),
        ((1, -1.5e308, 1.5e308), (1, -3e38, 3e38)),
    ),
    Form(
        "Exponential",
        lambda x, rate: gamma(x, 1, rate),
        lambda x, rate: stats.expon.logpdf(x, scale=1 / rate),
        lambda size: (around(1 / size), around(size)),
        ((1e300, 2),),
    ),
    Form(
        "Gamma",
        gamma,
        lambda x, a, rate: stats.gamma.logpdf(x, a, scale=1 / rate),
        gamma_case,
        ((1e-300, 1e-300, 1), (1e300, 2, 1), (1e-300, 1e15, 1e-100), (1, 1e15, 1e15), (1e-30, 1, 3)),
    ),
    Form(
        "Beta",
        lambda x, a, b: dirichlet(x, 1 - x, a, b),
        stats.beta.logpdf,
        beta_case,
        ((0.5, 1e15, 1e15), (1e-300, 0.5, 1e15), (1 - 2**-50, 1e15, 0.3), (0.3, 1e-300, 1e-300), (0.25, 1e15 + 0.125, 3e15 + 0.5)),
    ),
    Form(
        "Dirichlet",
        dirichlet,
        lambda *v: stats.dirichlet.logpdf(v[:3], v[3:]),
        dirichlet_case,
        ((0.25, 0.25, 0.5, 1e15, 1e15, 2e15), (2**-50, 2**-49, 1 - 3 * 2**-50, 0.5, 3, 1e15)),
    ),
    Form(
        "MultivariateNormal",
        bivariate,
        lambda x, y, mx, my, a, b, c: stats.multivariate_normal.logpdf([x, y], [mx, my], [[a, b], [b, c]]),
        bivariate_case,
        ((1e150, -1e150, 0, 1, 2, 0.5, 1),),
    ),
    Form(
        "Bernoulli Prob",
        lambda k, p: binomial(k, 1, logit_of(p)),
        stats.bernoulli.logpmf,
        lambda size: (int(rng.integers(2)), 1 / (1.01 + around(size))),
        whole=1,
    ),
    Form(
        "Bernoulli Logit",
        lambda k, z: binomial(k, 1, z),
        lambda k, z: stats.bernoulli.logpmf(k, special.expit(z)),
        lambda size: (int(rng.integers(2)), np.log(around(size))),
        ((1, 0), (0, 800), (1, -1e200)),
        whole=1,
    ),
    Form(
        "Binomial Prob",
        lambda k, n, p: binomial(k, n, logit_of(p)),
        stats.binom.logpmf,
        binomial_case,
        ((0, 1e15, 1e-30), (1e15, 1e15, 0.5), (1e15 - 1, 1e15, 1 - 2**-50), (5e14, 1e15, 0.5)),
        whole=2,
    ),
    Form(
        "Binomial Logit",
        binomial,
        lambda k, n, z: stats.binom.logpmf(k, n, special.expit(z)),
        with_last(binomial_case, lambda k, n, p: special.logit(p)),
        ((3, 7, 0), (3, 1e9, -800), (1e9 - 2, 1e9, 21)),
        whole=2,
    ),
    Form("Poisson Rate", poisson, stats.poisson.logpmf, poisson_case, ((1e15, 1e15), (1e15, 1e-300), (2, 1e300), (1e30, 1e30)), whole=1),
    Form(
        "Poisson LogRate",
        lambda k, f: poisson(k, mp.exp(f)),
        lambda k, f: stats.poisson.logpmf(k, np.exp(f)),
        with_last(poisson_case, lambda k, rate: np.log(rate)),
        ((3, -1000), (1e9, -1000), (2, 700)),
        whole=1,
    ),
    Form(
        "NegativeBinomial Prob",
        lambda k, n, p: negative_binomial(k, n, logit_of(p)),
        stats.nbinom.logpmf,
        with_last(overdispersed_case, lambda k, n, mean: min(n / (n + mean), 1 - 2**-24)),
        ((1e15, 1e15, 0.5), (3, 1e15, 1 - 2**-48)),
        whole=1,
    ),
    Form(
        "NegativeBinomial Logit",
        negative_binomial,
        lambda k, n, z: stats.nbinom.logpmf(k, n, special.expit(z)),
        with_last(overdispersed_case, lambda k, n, mean: np.log(n / mean)),
        ((2, 3, 0), (2, 3, 800)),
        whole=1,
    ),
    Form(
        "NegativeBinomial Mean",
        lambda k, n, mean: negative_binomial(k, n, mp.log(n / mean)),
        lambda k, n, mean: stats.nbinom.logpmf(k, n, n / (n + mean)),
        overdispersed_case,
        ((2, 3, 3), (7, 1e15, 5), (0, 1e12, 5)),
        whole=1,
    ),
    Form(
        "NegativeBinomial LogMean",
        lambda k, n, f: negative_binomial(k, n, mp.log(n) - f),
        lambda k, n, f: stats.nbinom.logpmf(k, n, n / (n + np.exp(f))),
        with_last(overdispersed_case, lambda k, n, mean: np.log(mean)),
        ((2, 1, 0), (2, 3, 800)),
        whole=1,
    ),
    Form(
        "Categorical Logits",
        lambda k, *z: -mp.log(sum(mp.exp(each - z[int(k)]) for each in z)),
        lambda k, *z: special.log_softmax(z)[int(k)],
        lambda size: (int(rng.integers(3)), *(np.log(size) * rng.normal(size=3))),
        ((0, 1e15, 1e15 + 1, 1e15), (1, 800, -800, 0)),
        whole=1,
    ),
]


def derivatives(form: Form, args: Case) -> tuple[list[float], list[float]]:
    """Central differences, whose steps are far below the arguments' rounding."""
    at = [mp.mpf(a) for a in args]
    steps = [(abs(a) or 1) * mp.mpf(10) ** -40 for a in at]

    def slope(f: Callable[..., Real], i: int) -> Callable[..., Real]:
        return lambda *v: (f(*v[:i], v[i] + steps[i], *v[i + 1 :]) - f(*v[:i], v[i] - steps[i], *v[i + 1 :])) / (2 * steps[i])

    moving = range(form.whole, len(args))
    with mp.workdps(700 if any(a and not 1e-20 < abs(a) < 1e20 for a in args) else 200):
        gradient = [float(slope(form.exact, i)(*at)) for i in moving]
        noise = mp.eps * 1e30
        seconds = [(slope(slope(form.exact, i), j)(*at), noise / steps[i] / steps[j]) for i in moving for j in moving if j <= i]
        hessian = [float(mp.nstr(second, 11)) if abs(second) > least else 0.0 for second, least in seconds]
    return gradient, hessian


def cases(form: Form) -> Iterator[tuple[str, Case, bool]]:
    """Yields each case's type and arguments, and whether it is an everyday one."""
    drawn = [(form.case(size), size in EVERYDAY) for size in EVERYDAY + EXTREME for _ in range(REPEATS)]
    for i, (args, everyday) in enumerate(drawn + [(args, False) for args in form.tails]):
        yield "f64", tuple(map(float, args)), everyday
        fits = all(a == 0 or 1e-37 < abs(a) < 3.4e38 and not 1 - 2**-24 < a < 1 for a in args)
        if fits and (i % 2 == 0 or i >= len(drawn)):
            yield "f32", tuple(float(np.float32(a)) for a in args), everyday


def text(numbers: list[float]) -> str:
    """JSON has no infinity, so numbers are words."""
    return " ".join(repr(x).removesuffix(".0") for x in numbers)


for form in FORMS:
    for dtype, args, everyday in cases(form):
        value = float(form.exact(*map(mp.mpf, args)))
        if everyday:
            exact, value = value, float(form.scipy(*args))
            assert abs(value - exact) < 1e-12 * max(1, abs(exact)), (form.name, args, value, exact)
        gradient, hessian = derivatives(form, args)
        fields = {"args": list(args), "value": [value], "gradient": gradient, "hessian": hessian}
        print(json.dumps({"form": form.name, "type": dtype} | {name: text(v) for name, v in fields.items()}, separators=(",", ":")))
