"""Prints simulated chains with their R-hat and bulk ESS, a JSON object to a line.

The statistics follow Vehtari and others (2021), lag by lag and with no Fourier transform. At the last lags they follow CmdStan 2.39.
"""

import json
import math

import numpy as np
from numpy.typing import NDArray
from scipy import stats

type Chains = NDArray[np.float64]  # a row for each chain

rng = np.random.default_rng(1)


def split(x: Chains) -> Chains:
    half = x.shape[1] // 2
    return np.concatenate([x[:, :half], x[:, -half:]])


def normal_scores(x: Chains) -> Chains:
    ranks = stats.rankdata(x, method="average").reshape(x.shape)
    return np.asarray(stats.norm.ppf((ranks - 3 / 8) / (x.size + 1 / 4)))


def variances(z: Chains) -> tuple[float, float]:
    """The variance within chains, and that of the whole."""
    n = z.shape[1]
    within = float(z.var(axis=1, ddof=1).mean())
    return within, within * (n - 1) / n + float(z.mean(axis=1).var(ddof=1))


def rhat(x: Chains) -> float:
    halves = split(x)
    both = [variances(normal_scores(y)) for y in (halves, np.abs(halves - np.median(halves)))]
    return max(math.sqrt(whole / within) for within, whole in both)


def ess(x: Chains) -> float:
    z = normal_scores(split(x))
    n, (within, whole) = z.shape[1], variances(z)
    centred = z - z.mean(axis=1, keepdims=True)

    def correlation(lag: int) -> float:
        covariance = float((centred[:, lag:] * centred[:, : n - lag]).sum()) / z.size
        return 1 - (within - covariance) / whole if lag else 1

    lag, time, bound = 0, -1.0, math.inf
    while (pair := correlation(lag) + correlation(lag + 1)) > 0 and lag + 5 < n:
        bound = min(bound, pair)
        time += 2 * bound
        lag += 2
    time += max(correlation(lag), 0)
    if pair >= 0 or lag == 0:
        time += bound if pair > bound else 2 * correlation(lag)
    return z.size / max(time, 1 / math.log10(z.size))


def autoregression(chains: int, draws: int, correlation: float) -> Chains:
    x = rng.standard_normal((chains, draws))
    for i in range(1, draws):
        x[:, i] = correlation * x[:, i - 1] + math.sqrt(1 - correlation**2) * x[:, i]
    return x


CASES: dict[str, Chains] = {
    "independent": autoregression(4, 100, 0),
    "correlated": autoregression(4, 200, 0.8),
    "antithetic": autoregression(2, 100, -0.3),
    "capped": autoregression(2, 100, -0.8),
    "alternating": autoregression(2, 40, -0.999),
    "one chain": autoregression(1, 150, 0.5),
    "odd": autoregression(3, 101, 0.5),
    "odd halves": autoregression(3, 46, 0.97),
    "prime halves": autoregression(2, 134, 0.6),
    "ties": np.round(autoregression(4, 60, 0.5)),
    "heavy tails": rng.standard_cauchy((4, 60)),
    "shifted": autoregression(4, 60, 0.2) + [[0], [0], [0], [3]],
    "scaled": autoregression(4, 60, 0.2) * [[1], [1], [1], [5]],
    "drifting": autoregression(2, 80, 0.2) + np.linspace(0, 4, 80),
    "shortest": autoregression(4, 8, 0),
    "short": autoregression(4, 13, 0.7),
}

for name, exact in CASES.items():
    draws = np.round(exact * 256) / 256  # which f32 holds too
    print(json.dumps({"name": name, "rhat": rhat(draws), "ess": ess(draws), "draws": draws.tolist()}, separators=(",", ":")))
