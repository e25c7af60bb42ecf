"""Fits the library's polynomials, and prints `coefficients.rs`. Needs numpy and mpmath."""

import mpmath as mp
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

mp.mp.prec = 200
NODES = 400


def minimax(basis, target):
    """Lawson's iteration: least squares, weighted again and again toward the worst points."""
    emphasis = np.ones(len(target))
    for _ in range(60):
        root = np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis * root[:, None], target * root, rcond=None)[0]
        emphasis *= np.abs(basis @ solution - target) + 1e-300
        emphasis = emphasis / emphasis.max() + 1e-12
    return solution


def fit(function, weight, low, high, count, rounded):
    """Rounds one coefficient at a time, so that the later ones make up for its error."""
    low, high = float(low), float(high)
    xs = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(NODES) + 0.5) / NODES)
    values = [function(mp.mpf(x)) for x in xs]
    weights = np.array([float(weight(mp.mpf(x))) for x in xs])
    found = [mp.mpf(0)] * count
    for fixed in range(count):
        terms = [Chebyshev.basis(k, [low, high]) for k in range(count - fixed)]
        basis = np.stack([term(xs) * xs**fixed * weights for term in terms], axis=1)
        # The solver works in doubles, so it is given only what is still missing.
        for _ in range(3 if fixed == 0 else 1):
            missing = [float(v - mp.polyval(found[::-1], mp.mpf(x))) for x, v in zip(xs, values)]
            change = Chebyshev(minimax(basis, np.array(missing) * weights), [low, high])
            for k, amount in enumerate(change.convert(kind=Polynomial).coef):
                found[fixed + k] += amount
        found[fixed] = mp.mpf(float(rounded(float(found[fixed]))))
    return [rounded(float(coefficient)) for coefficient in found]


def binade(value):
    return 2 ** mp.floor(mp.log(abs(value), 2))


def odd(function, scale=abs):
    """`P` in `function(x) = x + x^3 P(x^2)`, and its weight."""
    return (
        lambda z: (function(mp.sqrt(z)) - mp.sqrt(z)) / z**1.5,
        lambda z: z**1.5 / scale(function(mp.sqrt(z))),
    )


HALF_LN_2 = mp.log(2) / 2 * 1.0001
NEAR_ONE = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)

# The name, the formula, P, its weight, its interval, and its lengths for fast, f32 and f64.
FITS = [
    ("EXP", "e^x = 1 + x P(x)", lambda x: mp.expm1(x) / x,
     lambda x: abs(x) / binade(mp.exp(x)), -HALF_LN_2, HALF_LN_2, (4, 5, 11)),
    ("EXP2", "2^x = 1 + x P(x)", lambda x: (2**x - 1) / x,
     lambda x: abs(x) / binade(2**x), -0.5, 0.5, (4, 5, 11)),
    ("EXP_M1", "e^x = 1 + x + x^2 P(x)", lambda x: (mp.expm1(x) - x) / x**2,
     abs, -HALF_LN_2, HALF_LN_2, (4, 5, 11)),
    ("LN", "ln(1 + x) = x + x^2 P(x)", lambda x: (mp.log1p(x) - x) / x**2,
     lambda x: x**2 / abs(mp.log1p(x)), *NEAR_ONE, (5, 8, 20)),
    ("LOG2", "log2(1 + x) = x P(x)", lambda x: mp.log(1 + x, 2) / x,
     lambda x: abs(x / mp.log1p(x)), *NEAR_ONE, (6, 9, 21)),
    ("ATANH", "atanh(x) = x + x^3 / 3 + x^5 P(x^2)",
     lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
     lambda z: z**2, 0, 0.0295, (3, 3, 7)),
    ("SIN", "sin(x) = x + x^3 P(x^2)", *odd(mp.sin), 0, 1.574**2, (3, 4, 8)),
    ("TAN", "tan(x) = x + x^3 P(x^2)", *odd(mp.tan), 0, 0.788**2, (4, 7, 15)),
    ("ASIN", "asin(x) = x + x^3 P(x^2)", *odd(mp.asin), 0, 0.25, (3, 5, 12)),
    ("ATAN", "atan(x) = x + x^3 P(x^2)", *odd(mp.atan), 0, 1, (5, 9, 20)),
    ("SINH", "sinh(x) = x + x^3 P(x^2)", *odd(mp.sinh), 0, HALF_LN_2**2, (2, 2, 5)),
    ("COSH", "cosh(x) = 1 + x^2 P(x^2)", lambda z: (mp.cosh(mp.sqrt(z)) - 1) / z,
     abs, 0, HALF_LN_2**2, (2, 3, 6)),
    ("TANH", "tanh(x) = x + x^3 P(x^2)", *odd(mp.tanh), 0, 1, (4, 7, 15)),
]  # fmt: skip

# Aiming a little low at the peak keeps rounding errors from lifting a sine above 1.
AIMS = {("SIN", "single"): odd(lambda x: mp.sin(x) - 1.5e-8 * (2 * x / mp.pi) ** 9)[0]}

print("//! Minimax polynomials, constant term first. `coefficients.py` writes this file.\n")
print("#![allow(clippy::approx_constant)]\n\nuse super::float::Polynomial;")
for name, formula, function, weight, low, high, counts in FITS:
    print(f"\n/// `{formula}`.\npub const {name}: Polynomial = Polynomial {{")
    for field, count, rounded in zip(("fast", "single", "double"), counts, (np.float32,) * 2 + (float,)):
        aim = AIMS.get((name, field), function)
        print(f"{field}: &[{', '.join(map(str, fit(aim, weight, low, high, count, rounded)))}],")
    print("};")

with mp.workprec(1400):
    digits = [int(mp.floor(2 ** (52 * k) / mp.pi)) % 2**52 for k in range(1, 24)]
    print("\n/// The digits of 1 / pi in base 2^52.")
    print(f"pub const INVERSE_PI: [i128; {len(digits)}] = [{', '.join(map(hex, digits))}];")
    for name, bits, kind, rounded in (("SINGLE", 24, "f32", np.float32), ("DOUBLE", 53, "f64", float)):
        rest, parts = +mp.pi, []
        for _ in range(3):
            unit = binade(rest) / 2 ** (bits - 1)
            parts.append(mp.floor(rest / unit) * unit)
            rest -= parts[-1]
        print(f"\n/// Positive `{kind}`s whose sum is pi.")
        print(f"pub const PI_{name}: [{kind}; 3] = [{', '.join(str(rounded(float(p))) for p in parts)}];")
