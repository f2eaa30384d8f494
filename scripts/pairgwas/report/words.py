"""Numbers as the report and the terminal write them."""

import math
from typing import Any

import pandas as pd


def cell(value: Any) -> str:
    """Three digits. resources/report/words.js writes numbers the same way."""
    if pd.isna(value):
        return "NA"
    if isinstance(value, str):
        return value
    if math.isinf(value):
        return "\N{INFINITY}"
    if abs(value) >= 1000 or value == round(value):
        return f"{value:,.0f}"
    if abs(value) >= 0.001:
        return f"{float(f'{value:.3g}'):g}"
    digits, exponent = f"{value:.1e}".split("e")
    return f"{digits}e{int(exponent)}"


def counted(n: Any, noun: str, plural: str = "") -> str:
    return f"{cell(n)} {noun if n == 1 else plural or noun + 's'}"


def ratio(odds: float) -> str:
    """Odds are never known to more than two digits."""
    return f"{odds:.1f}" if 0.995 <= odds < 9.95 else cell(float(f"{odds:.2g}"))


def with_interval(value: float, low: float, high: float, write: Any = ratio) -> str:
    if pd.isna(value) or pd.isna(low):
        return write(value)
    return f"{write(value)} ({write(low)} to {write(high)})"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.0%}" if share >= 0.1 or share == 0 else f"{100 * share:.2g}%"
