#!/usr/bin/env python3
"""Derives the constants of the device library's math functions, and writes their header.

Needs mpmath and clang-format-22. Each polynomial is a weighted least-squares fit at Chebyshev
nodes, which is close to minimax, of the lowest degree that meets its tolerance.
"""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

HEADER = Path(__file__).parents[1] / "core/device/tenon/device/math/constants.hpp"
NODES = 96
TWO_OVER_PI_WORDS = 19  # What the largest f64 reaches.


@dataclass(frozen=True)
class Format:
    name: str
    digits: int
    suffix: str


@dataclass(frozen=True)
class Fit:
    """`weight` turns the polynomial's error into the relative error of the function's result."""

    name: str
    meaning: str
    low: mpf
    high: mpf
    target: Callable[[mpf], mpf]
    weight: Callable[[mpf], mpf]
    tolerance_ulp: float = 0.25


def fits(number: Format) -> list[Fit]:
    half_ln2 = mp.ln2 / 2 * mpf("1.001")
    eighth_turn_squared = (mp.pi / 4 * mpf("1.01")) ** 2
    root = mp.sqrt
    erf_end = mpf(4 if number.digits == 24 else 6)
    # fmt: off
    result = [
        Fit("exp", "(e^x - 1 - x) / x^2", -half_ln2, half_ln2,
            lambda x: (mp.expm1(x) - x) / x**2, lambda x: x**2 / mp.exp(x)),
        Fit("exp2", "(2^x - 1) / x", mpf(-0.5), mpf(0.5),
            lambda x: (2**x - 1) / x, lambda x: x / 2**x),
        Fit("log", "(log(1 + x) - x) / x^2", root(0.5) - 1, root(2) - 1,
            lambda x: (mp.log1p(x) - x) / x**2, lambda x: x**2 / mp.log1p(x), 0.5),
        Fit("atanh", "(2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 at x = s^2", mpf(0), (3 - root(8)) ** 2,
            lambda x: (2 * mp.atanh(root(x)) / root(x) - 2 - 2 * x / 3) / x**2,
            lambda x: x**2 / 2, 0.001),
        Fit("sin", "(sin(r) - r) / r^3 at x = r^2", mpf(0), eighth_turn_squared,
            lambda x: (mp.sinc(root(x)) - 1) / x, lambda x: x / mp.sinc(root(x))),
        Fit("cos", "(cos(r) - 1) / r^2 at x = r^2", mpf(0), eighth_turn_squared,
            lambda x: (mp.cos(root(x)) - 1) / x, lambda x: x / mp.cos(root(x))),
        Fit("tanh", "(tanh(r) - r) / r^3 at x = r^2", mpf(0), mpf(0.625) ** 2,
            lambda x: (mp.tanh(root(x)) / root(x) - 1) / x,
            lambda x: x * root(x) / mp.tanh(root(x))),
        Fit("erf", "(erf(r) - r) / r at x = r^2", mpf(0), mpf(1),
            lambda x: mp.erf(root(x)) / root(x) - 1, lambda x: root(x) / mp.erf(root(x))),
        Fit("erf_tail", "log2(1 - erf(1 + x))", mpf(0), erf_end - 1,
            lambda x: mp.log(mp.erfc(1 + x), 2), lambda x: mp.ln2 * mp.erfc(1 + x), 0.5),
    ]
    if number.digits == 24:
        result.append(Fit("fast_exp2", "(2^x - 1) / x", mpf(0), mpf(1),
                          lambda x: (2**x - 1) / x, lambda x: x / 2**x, 3))
    # fmt: on
    return result


def solve(fit: Fit, number: Format) -> list[mpf]:
    """The coefficients, lowest power first."""
    middle, radius = (fit.high + fit.low) / 2, (fit.high - fit.low) / 2
    nodes = [middle + radius * mp.cospi(mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES)]
    column = [fit.weight(x) for x in nodes]
    wanted = [weight * fit.target(x) for weight, x in zip(column, nodes, strict=True)]
    columns: list[list[mpf]] = []
    while True:
        columns.append(column)
        column = [value * x for value, x in zip(column, nodes, strict=True)]
        gram = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
        coefficients = list(mp.lu_solve(gram, [mp.fdot(a, wanted) for a in columns]))
        rows = zip(zip(*columns, strict=True), wanted, strict=True)
        error = max(abs(mp.fdot(row, coefficients) - value) for row, value in rows)
        if error * 2**number.digits <= fit.tolerance_ulp:
            return coefficients


def rounded(value: mpf, number: Format) -> mpf:
    with mp.workprec(number.digits):
        return +value


def split(value: mpf, count: int, number: Format) -> list[mpf]:
    """Numbers whose sum is `value`, each holding what those before it could not."""
    parts: list[mpf] = []
    for _ in range(count):
        parts.append(rounded(value - sum(parts), number))
    return parts


def array(name: str, values: list[mpf], number: Format) -> str:
    def literal(value: mpf) -> str:
        mantissa, exponent = float(rounded(value, number)).hex().split("p")
        return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}{number.suffix}"

    return f"static constexpr {number.name} {name}[] = {{{', '.join(map(literal, values))}}};\n"


def specialisation(number: Format) -> str:
    text = f"template <>\nstruct MathConstants<{number.name}> {{\n"
    for name, value, count in [
        ("ln2", mp.ln2, 2),
        ("log2_e", 1 / mp.ln2, 2),
        ("two_thirds", mpf(2) / 3, 2),
        ("half_pi", mp.pi / 2, 3),
    ]:
        text += array(name, split(value, count, number), number)
    for fit in fits(number):
        text += f"\n// {fit.meaning}, from {float(fit.low):.3g} to {float(fit.high):.3g}.\n"
        text += array(fit.name, solve(fit, number), number)
    return text + "};\n"


def two_over_pi_words() -> str:
    with mp.workprec(64 * (TWO_OVER_PI_WORDS + 1)):
        bits = int(mp.ldexp(2 / mp.pi, 64 * TWO_OVER_PI_WORDS))
    words = [(bits >> (64 * i)) % 2**64 for i in range(TWO_OVER_PI_WORDS, -1, -1)]
    return ", ".join(f"0x{word:016X}" for word in words)


def main() -> None:
    mp.prec = 512
    HEADER.write_text(f"""/// \\file
/// Written by scripts/{Path(__file__).name}: change that, and run it again.
#pragma once

#include <tenon/device/scalar.hpp>

namespace tenon::detail {{

// Constants are sums of parts, largest first. Polynomials have their lowest power first.
template <typename T>
struct MathConstants;

{specialisation(Format("f32", 24, "F"))}
{specialisation(Format("f64", 53, ""))}
// The bits of 2 / pi, most significant first. The first word is its integer part.
inline constexpr u64 two_over_pi_words[] = {{{two_over_pi_words()}}};

}}  // namespace tenon::detail
""")
    subprocess.run(["clang-format-22", "-i", HEADER], check=True)


if __name__ == "__main__":
    main()
