"""Writes samplers.jsonl or gamma_slopes.jsonl, as its argument says, which `make references` does.

A line of samplers holds a form of a distribution, its parameters, an element type, and cuts with the probability of a
draw at or below each, from SciPy. A line of gamma_slopes holds a shape a, a quantile x of that gamma distribution
as t = log(x/a), and mpmath's first and second derivatives of t by a as the quantile moves.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import mpmath as mp
import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

type Real = Any  # mpmath has no types
type Frozen = Any  # nor has a distribution of SciPy's

LEVELS = np.array([2e-4, 2e-3, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98, 0.998, 0.9998])
# From this variance of a count or a gamma draw on, its skew is too small for any test to see, and it is taken as normal.
HUGE = 1e8


def or_normal(d: Frozen, size: float) -> Frozen:
    return d if size < HUGE else stats.norm(d.mean(), d.std())


def laws() -> Iterator[tuple[str, list[float], Frozen]]:
    for loc, scale in [(0, 1), (-3, 0.25), (1e4, 50)]:
        yield "Normal", [loc, scale], stats.norm(loc, scale)
        yield "Laplace", [loc, scale], stats.laplace(loc, scale)
        yield "Cauchy", [loc, scale], stats.cauchy(loc, scale)
        yield "Uniform", [loc, loc + scale], stats.uniform(loc, scale)
        yield "LogNormal", [loc / 1e3, scale], stats.lognorm(scale, scale=np.exp(loc / 1e3))
        yield "Exponential", [scale], stats.expon(scale=1 / scale)
    for df in [0.05, 1, 2, 4.5, 300, 1e15, np.inf]:
        yield "StudentT", [1, 2, df], stats.t(df, 1, 2)
    for a in [1e-4, 0.01, 0.3, 0.999, 1, 2.5, 40, 1e5, 2.0**30, 2.0**50, 2.0**70]:
        yield "Gamma", [a, 4], or_normal(stats.gamma(a, scale=0.25), a)
    for a, b in [(1e-3, 2e-3), (0.1, 0.1), (0.5, 3), (1, 1), (40, 7), (2, 1e9), (2.0**50, 2.0**49)]:
        yield "Beta", [a, b], or_normal(stats.beta(a, b), min(a, b))
    for p in [0.002, 0.3, 0.9]:
        yield "Bernoulli Prob", [p], stats.bernoulli(p)
        yield "Bernoulli Logit", [special.logit(p)], stats.bernoulli(p)
    for rate in [0.01, 1, 9.99, 10, 13.7, 150, 1e5, 2.0**30, 2.0**50, 2.0**70]:
        yield "Poisson Rate", [rate], or_normal(stats.poisson(rate), rate)
    yield "Poisson LogRate", [3], stats.poisson(np.exp(3))
    for n, p in [
        (1, 0.4),
        (19, 0.5),
        (20, 0.5),
        (35, 0.7),
        (1000, 0.0099),
        (1000, 0.011),
        (1e5, 0.999),
        (2.0**50, 2.0**-48),
        (2.0**50, 2.0**-44),
    ]:
        yield "Binomial Prob", [n, p], stats.binom(int(n), p) if n < HUGE else stats.poisson(n * p)
    for n in [2.0**32, 2.0**50, 2.0**70]:
        yield "Binomial Prob", [n, 0.625], stats.norm(n * 0.625, (n * 0.625 * 0.375) ** 0.5)
    yield "Binomial Logit", [60, 1], stats.binom(60, special.expit(1))
    for n, mean in [(0.02, 3), (1, 0.5), (4.5, 30), (1e6, 12), (2, 1e9)]:
        p = n / (n + mean)
        yield "NegativeBinomial Mean", [n, mean], stats.nbinom(n, p)
    yield "NegativeBinomial Prob", [3, 0.25], stats.nbinom(3, 0.25)
    yield "NegativeBinomial Logit", [3, -2], stats.nbinom(3, special.expit(-2))
    yield "NegativeBinomial LogMean", [3, 2], stats.nbinom(3, 3 / (3 + np.exp(2)))
    for probs in [[0.2, 0, 0.3, 0.1, 0.4], [0, 0.998, 0.002, 0, 0]]:
        choice = stats.rv_discrete(values=(range(len(probs)), probs))
        yield "Categorical Probs", probs, choice
        yield "Categorical Logits", [np.log(p) + 700 if p else -np.inf for p in probs], choice
    # The first share of a Dirichlet vector has a beta distribution.
    for alpha in [[1e-3, 1e-3, 2e-3], [0.5, 1, 2], [300, 20, 0.1]]:
        yield "Dirichlet", alpha, stats.beta(alpha[0], alpha[1] + alpha[2])
    yield "MultivariateNormal", [1, 2, 4, -1, 2], stats.norm(1, 2)


def text(numbers: Iterable[Real]) -> str:
    """JSON has no infinity, so numbers are words."""
    return " ".join(repr(float(x)).removesuffix(".0") for x in numbers)


def samplers() -> Iterator[dict[str, str]]:
    for form, parameters, law in laws():
        for name, dtype in [("f64", np.float64), ("f32", np.float32)]:
            with np.errstate(all="ignore"):
                cuts: NDArray[Any] = np.unique(np.maximum(law.ppf(LEVELS), -1e38).astype(dtype))
            # A draw that would round to an end of the support is moved inside, so no cut is near one.
            if form in ("Gamma", "Beta", "Dirichlet", "LogNormal"):
                cuts = np.unique(np.clip(cuts, 1e-37 if name == "f32" else 1e-300, 1 - 1e-6 if form in ("Beta", "Dirichlet") else 1e38))
            cuts = cuts[np.abs(cuts) < 1e38]
            # A draw is rounded, so it is at most a cut if it was less than halfway to the next float.
            below = law.cdf(cuts.astype(np.float64) + (np.nextafter(cuts, np.full_like(cuts, np.inf)) - cuts).astype(np.float64) / 2)
            useful = (below > 1e-4) & (below < 1 - 1e-4)
            if useful.any():
                yield {
                    "form": form,
                    "type": name,
                    "args": text(parameters),
                    "cuts": text(cuts[useful]),
                    "below": text(below[useful].round(9)),
                }


def slope(a: Real, t: Real) -> Real:
    """The derivative of t: minus that of the distribution function, over x times the density, and less that of log a."""
    x = a * mp.exp(t)
    if a < 1000:
        ends, sign = ((0, x), -1) if x < a + 1 else ((x, mp.inf), 1)
        change = sign * mp.diff(lambda a: mp.gammainc(a, *ends, regularized=True), a, h=a * mp.mpf(10) ** -25)
        return change / mp.exp(a * mp.log(x) - x - mp.loggamma(a)) - 1 / a
    # mpmath's series is too slow here, so the derivative of the density is integrated over the nearer tail.
    offset, width = mp.log(a) - mp.digamma(a), mp.sign(t) / mp.sqrt(a)
    points = [t + width * i for i in (0, 1, 3, 7, 20)]
    return mp.quad(lambda s: (s + offset) * mp.exp(a * (s - t - mp.expm1(s) + mp.expm1(t))), points) - 1 / a


def gamma_slopes() -> Iterator[dict[str, str]]:
    mp.mp.dps = 80
    for a in [1e-10, 1e-3, 0.1, 0.9, 1, 2, 3.7, 12, 31, 31.99, 32, 50, 500, 1e4, 1e9, 1e15]:
        levels = [1e-12, 1e-3, 0.3, 0.7, 0.99, 1 - 1e-12]
        if a > 1000:
            ts = [z / a**0.5 for z in special.ndtri(levels)]
        else:
            ts = [np.log(x / a) if (x := special.gammaincinv(a, p)) > 1e-300 else np.log(p) / a for p in levels]
            ts += [np.log((a + 2 + side) / a) for side in (-0.01, 0.01)]  # where the method changes
        for t in map(mp.mpf, ts):
            first, h = slope(mp.mpf(a), t), a * mp.mpf(10) ** -12
            second = (slope(a + h, t + h * first) - slope(a - h, t - h * first)) / (2 * h)
            yield {"args": text([a, t]), "slopes": text([first, second])}


for line in {"samplers": samplers, "gamma_slopes": gamma_slopes}[sys.argv[1]]():
    print(json.dumps(line, separators=(",", ":")))
