"""Prints mpmath's values of the elementary functions at COUNT points each: elementary.py COUNT

A line holds the function, the type, the operands, and the result as the sum of two float64s. A name that ends in
primes is a derivative. The points are spread over the whole domain, and gather where errors are likely.
"""

import math
import random
import struct
import sys
from collections.abc import Callable

import mpmath as mp

mp.mp.prec = 160
rng = random.Random(1)

type Sampler = Callable[[bool], float]  # is told whether the type is f32


def between(low: float, high: float) -> Sampler:
    return lambda single: rng.uniform(low, high)


def any_size(single: bool) -> float:
    """Every exponent is as likely, those of the subnormals too."""
    return 2.0 ** (rng.uniform(-149, 127.99) if single else rng.uniform(-1074, 1023.99))


def signed(sampler: Sampler) -> Sampler:
    return lambda single: rng.choice((-1, 1)) * sampler(single)


def small(single: bool) -> float:
    return 2.0 ** rng.uniform(-26 if single else -55, 0)


def near(centre: float) -> Sampler:
    return lambda single: centre + signed(small)(single) / 2


def exponent(single: bool) -> float:
    return rng.uniform(-104, 89.4) if single else rng.uniform(-745, 710.4)


def right_angles(single: bool) -> float:
    if not single and rng.random() < 0.1:
        return 6381956970095103 * 2.0**797  # the float64 that is nearest to a multiple of pi/2
    return float(mp.pi / 2 * int(2 ** rng.uniform(0, 20 if single else 45)))


def tiny(single: bool) -> float:
    return min(any_size(single), rng.random())


def sigmoid(x: mp.mpf) -> mp.mpf:
    return 1 / (1 + mp.exp(-x))


def limited(f: Callable[[mp.mpf], mp.mpf]) -> Callable[[mp.mpf], mp.mpf]:
    """Spares mpmath arguments far beyond where the result stops changing."""
    return lambda x: f(max(min(x, mp.mpf(2000)), mp.mpf(-2000)))


def by_type(single: Sampler, double: Sampler) -> Sampler:
    return lambda is_single: (single if is_single else double)(is_single)


def below_one(single: bool) -> float:
    """Comes as close to 1 as the type can, but is not rounded to it."""
    return 1 - 2.0 ** rng.uniform(-24 if single else -53, 0)


def beside_poles(single: bool) -> float:
    """Is negative, and clear of digamma's zeros, which are never this close to a whole number."""
    return -rng.randint(1, 200) + signed(lambda single: 2.0 ** rng.uniform(-14, -4))(single)


def cbrt(x: mp.mpf) -> mp.mpf:
    return mp.sign(x) * mp.cbrt(abs(x))


def erfinv_slope(x: mp.mpf) -> mp.mpf:
    return mp.sqrt(mp.pi) / 2 * mp.exp(mp.erfinv(x) ** 2)


def normal_excess(x: mp.mpf) -> mp.mpf:
    """x + pdf(x)/cdf(x). Far to the left, where that would cancel, its series is right to 35 digits."""
    return -(1 - 2 / x**2 + 10 / x**4) / x if x < -1e7 else x + mp.npdf(min(x, 2000)) / mp.ncdf(min(x, 2000))


def log_cdf_slope(x: mp.mpf) -> mp.mpf:
    return normal_excess(x) - x if x < 0 else limited(lambda x: mp.npdf(x) / mp.ncdf(x))(x)


def log_cdf(x: mp.mpf) -> mp.mpf:
    return -x * x / 2 - mp.log(mp.sqrt(2 * mp.pi) * log_cdf_slope(x)) if x < 0 else mp.log1p(-limited(mp.ncdf)(-x))


GROWTH = [exponent, between(-3, 3), signed(small), signed(any_size)]
ANGLES = [between(-10, 10), signed(any_size), signed(right_angles), between(-1e5, 1e5)]
UNIT = [between(-1, 1), signed(tiny), signed(lambda single: 1 - small(single))]
POSITIVE = [any_size, between(0, 12), near(1), near(2)]
OPEN_UNIT = [between(-1, 1), signed(tiny), signed(below_one)]
ERF_TAILS = [by_type(between(-10.3, 10.3), between(-27.4, 27.4)), between(-3, 3), between(-1, 1), signed(any_size)]
NORMAL_TAILS = [by_type(between(-14.7, 14.7), between(-38.8, 38.8)), between(-5, 5), between(-1, 1), signed(any_size)]
ANY = [signed(any_size), between(-4, 4), signed(small), signed(lambda single: 1 / small(single))]
ABOVE_ONE = [lambda single: 2 + any_size(single), between(1.001, 4), lambda single: 3 - 2 * below_one(single)]

UNARY: dict[str, tuple[Callable[[mp.mpf], mp.mpf], list[Sampler]]] = {
    "Exp": (limited(mp.exp), GROWTH),
    "Expm1": (limited(mp.expm1), GROWTH),
    "Log": (mp.log, POSITIVE),
    "Log1p": (mp.log1p, [any_size, between(-1, 3), signed(small)]),
    "Sin": (mp.sin, ANGLES),
    "Cos": (mp.cos, ANGLES),
    "Tan": (mp.tan, ANGLES),
    "Asin": (mp.asin, UNIT),
    "Acos": (mp.acos, UNIT),
    "Sinh": (limited(mp.sinh), GROWTH),
    "Cosh": (limited(mp.cosh), GROWTH),
    "Tanh": (limited(mp.tanh), [between(-20, 20), *GROWTH[1:]]),
    "Tanh'": (limited(lambda x: mp.sech(x) ** 2), [between(-40, 40), *GROWTH]),
    "Sigmoid": (limited(sigmoid), GROWTH),
    "Softplus": (lambda x: max(x, 0) + mp.log1p(mp.exp(-min(abs(x), 2000))), GROWTH),
    "Erf": (limited(mp.erf), [between(-6, 6), *GROWTH[1:]]),
    "Lgamma": (mp.loggamma, POSITIVE),
    "Lgamma'": (mp.digamma, [any_size, between(2, 30), between(0, 1)]),
    "Lgamma''": (lambda x: mp.psi(1, x), [between(0, 30), small, between(-8, 0)]),
}


# Each of these has its first two derivatives measured too.
type Formula = Callable[[mp.mpf], mp.mpf]
WITH_DERIVATIVES: dict[str, tuple[Formula, Formula, Formula, list[Sampler]]] = {
    "Erfc": (
        limited(mp.erfc),
        limited(lambda x: -2 / mp.sqrt(mp.pi) * mp.exp(-x * x)),
        limited(lambda x: 4 * x / mp.sqrt(mp.pi) * mp.exp(-x * x)),
        ERF_TAILS,
    ),
    "ErfInv": (mp.erfinv, erfinv_slope, lambda x: 2 * mp.erfinv(x) * erfinv_slope(x) ** 2, OPEN_UNIT),
    "NormalCDF": (limited(mp.ncdf), limited(mp.npdf), limited(lambda x: -x * mp.npdf(x)), NORMAL_TAILS),
    "LogNormalCDF": (log_cdf, log_cdf_slope, lambda x: -log_cdf_slope(x) * normal_excess(x), NORMAL_TAILS),
    "Digamma": (
        mp.digamma,
        lambda x: mp.psi(1, x),
        lambda x: mp.psi(2, x),
        [any_size, between(0, 12), near(1.4616321449683623), beside_poles, lambda single: -small(single) / 4],
    ),
    "Asinh": (mp.asinh, lambda x: (x * x + 1) ** -0.5, lambda x: -x * (x * x + 1) ** -1.5, ANY),
    "Acosh": (mp.acosh, lambda x: (x * x - 1) ** -0.5, lambda x: -x * (x * x - 1) ** -1.5, ABOVE_ONE),
    "Atanh": (mp.atanh, lambda x: 1 / (1 - x * x), lambda x: 2 * x / (1 - x * x) ** 2, OPEN_UNIT),
    "Cbrt": (cbrt, lambda x: 1 / (3 * cbrt(x) ** 2), lambda x: -2 / (9 * cbrt(x) ** 5), ANY),
}


def power_operands(single: bool) -> tuple[float, float]:
    x = rounded(rng.choice([any_size, between(0, 4), near(1)])(single), single)
    if x in (0, 1) or rng.random() < 0.2:
        return between(-9, 9)(single), rng.randint(-30, 30)
    return x, exponent(single) / math.log(x)


def two_operands(single: bool) -> tuple[float, float]:
    sampler = rng.choice([signed(any_size), between(-4, 4)])
    return sampler(single), sampler(single)


BINARY: dict[str, tuple[Callable[[mp.mpf, mp.mpf], mp.mpf], Callable[[bool], tuple[float, float]]]] = {
    "Pow": (mp.power, power_operands),
    "Atan2": (mp.atan2, two_operands),
    "Rem": (lambda x, y: mp.mpf(math.fmod(x, y)), two_operands),  # C's is exact
}


def rounded(x: float, single: bool) -> float:
    return struct.unpack("f", struct.pack("f", x))[0] if single else x


def line(name: str, single: bool, f: Callable[..., mp.mpf], operands: tuple[float, ...]) -> str:
    operands = tuple(rounded(float(x), single) for x in operands)
    y = f(*map(mp.mpf, operands))
    high = float(y)
    low = float(y - high) if math.isfinite(high) else 0.0
    return " ".join([name, "f32" if single else "f64", *map(repr, operands), repr(high), f"{low:.3g}"])


if __name__ == "__main__":
    count = int(sys.argv[1])
    for single in True, False:
        for name, (unary, samplers) in UNARY.items():
            for i in range(count):
                print(line(name, single, unary, (samplers[i % len(samplers)](single),)))
        for name, (binary, pair) in BINARY.items():
            for _ in range(count):
                print(line(name, single, binary, pair(single)))
    for single in True, False:
        for name, (value, slope, curvature, samplers) in WITH_DERIVATIVES.items():
            for order, formula in enumerate([value, slope, curvature]):
                for i in range(count):
                    print(line(name + "'" * order, single, formula, (samplers[i % len(samplers)](single),)))
