"""Writes expm.jsonl, which `make references` does: mpmath's exponentials of hard matrices.

A line holds a matrix a and a direction, the exponential and its first two derivatives in that direction, and the
error of SciPy's exponential in each type, as a fraction of its largest element. An f32 case has no extreme elements.
"""

import json
import warnings

import mpmath as mp
import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike, NDArray

type Matrix = NDArray[np.float64]

mp.mp.prec = 200
rng = np.random.default_rng(1)


def normal(n: int) -> Matrix:
    return rng.standard_normal((n, n))


def chain(rates: list[float]) -> Matrix:
    """Each substance decays into the next."""
    return np.diag(-np.array(rates)) + np.diag(rates[:-1], -1)


def generator(n: int, spread: float) -> Matrix:
    """Of a Markov chain whose rates span this many powers of ten."""
    rates = 10 ** rng.uniform(0, spread, (n, n))
    return rates - np.diag(rates.sum(1))


SKEW, SYMMETRIC = normal(4), normal(4)
CASES: dict[str, ArrayLike] = {
    "zero": np.zeros((3, 3)),
    "tiny": normal(3) * 1e-20,
    "small": normal(3) * 0.01,
    "at the approximant's reach": [[0.5, -0.25], [0.25, 0.5]],
    "ordinary": normal(5),
    "large": normal(4) * 12,
    "one element": [[-80]],
    "one large element": [[700]],
    "rotation": (SKEW - SKEW.T) * 40,
    "decay": -(SYMMETRIC @ SYMMETRIC.T + np.eye(4)) * 20,
    "Moler and Van Loan's cancellation": [[-49, 24], [-64, 31]],
    "Ward's defective": [[4, 2, 0], [1, 4, 1], [1, 1, 4]],
    "Ward's ill-conditioned": [[-131, 19, 18], [-390, 56, 54], [-387, 57, 52]],
    "nilpotent": np.diag([6e3, 6e3, 6e3], 1),
    "dense nilpotent": [[100, -100], [100, -100]],
    "nearly defective": [[1 + 1e-5, 1], [0, 1 - 1e-5]],
    "hump": np.diag([-30.0, -31, -32, -33]) + np.triu(normal(4), 1) * 1e4,
    "overscaling": [[1.0, 1e8], [0.0, -1.0]],
    "overscaling by far": [[1.0, 0.0], [1e100, -2.0]],
    "overscaling in blocks": np.block([[normal(2), normal(2) * 1e10], [np.zeros((2, 2)), normal(2)]]),
    "unbalanced": [[0, 1e-8, 0], [-2e10, -3, 2e10], [200 / 3, 0, -200 / 3]],
    "unbalanced by far": [[0, 1e300], [1e-300, 0]],
    "stiff chain": chain([1e9, 3, 1e4, 0.01]),
    "stiff generator": generator(4, 5),
    "huge decay": [[-1.7e308, 0.0, 0.0], [1.7e308, -1.0, 0.0], [0.0, 0.0, -600.0]],
}


def exponential(a: Matrix) -> Matrix:
    return np.array(mp.expm(mp.matrix(a.tolist())).tolist(), dtype=float)


def scipy_error(a: NDArray[np.floating], exact: Matrix) -> float:
    """Is 1 where SciPy has no right digit."""
    with warnings.catch_warnings(action="ignore"):
        return float(np.fmin(np.abs(scipy.linalg.expm(a) - exact).max() / np.abs(exact).max(), 1))


def record(name: str, a: Matrix) -> str:
    single = bool(np.abs(a).max() < 1e12 and np.abs(exponential(a)).max() < 1e30)
    if single:
        a = a.astype(np.float32).astype(float)
    n, zero = len(a), np.zeros_like(a)
    # A direction as unbalanced as a keeps the derivatives in range.
    direction = rng.integers(1, 9, a.shape) / 8 * (1 if single else np.clip(np.abs(a), 0, 1))
    # The first row of blocks of this exponential holds the Taylor coefficients along the direction.
    value, slope, half = np.hsplit(exponential(np.block([[a, direction, zero], [zero, a, direction], [zero, zero, a]]))[:n], 3)
    errors = {"f64": scipy_error(a, value)} | ({"f32": scipy_error(a.astype(np.float32), value)} if single else {})
    arrays = {"a": a, "direction": direction, "value": value, "slope": slope, "curvature": 2 * half}
    return json.dumps({"name": name, "scipy": errors} | {key: x.tolist() for key, x in arrays.items()}, separators=(",", ":"))


if __name__ == "__main__":
    for name, case in CASES.items():
        print(record(name, np.array(case, dtype=float)))
