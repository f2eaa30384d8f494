"""How all figures look. The colors are Okabe and Ito's, which the color-blind can tell apart."""

from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, GRAY, DARK = "#56B4E9", "#CC79A7", "#999999", "#333333"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION)
SCORE_COLORS = {
    "p_value": "black",
    "loh_p": BLUE,
    "retention_p": GREEN,
    "published_p": VERMILION,
    "control_p": DARK,
    "loh_single": SKY,
    "loh_multi": PURPLE,
    "published_single": ORANGE,
    "published_multi": VERMILION,
    "length": GRAY,
    "n_snps": GRAY,
}
LOG_P = "\N{MINUS SIGN}log\N{SUBSCRIPT ONE}\N{SUBSCRIPT ZERO} p"
WIDTH = 10.0
_LOOK: Any = {
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,  # or matplotlib 3.11 cuts a PDF's font in two, at twice the cost
    "svg.fonttype": "none",
    "svg.hashsalt": "pairgwas",
    "text.parse_math": False,  # a $ in a user's name is a $
}
# Saving reads these settings too, so a stage yields its figures from inside `with styled()`.
styled = partial(matplotlib.rc_context, _LOOK)


def panels(height: float, rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    figure = Figure((WIDTH, height))
    return figure, figure.subplots(rows, columns, **options)


def file_name(number: int, name: str) -> str:
    safe = "".join(c if (c.isascii() and c.isalnum()) or c == "-" else "_" for c in name)
    return f"{number:02d}_{safe[:40]}"


def minus_log(p: Any) -> np.ndarray:
    return -np.log10(np.maximum(np.asarray(p, float), 1e-300))


def visible(x: np.ndarray, y: np.ndarray, columns: int = 1500, rows: int = 200) -> np.ndarray:
    """One point from each small cell of the plot, so that a million SNPs stay light."""
    finite = np.flatnonzero(np.isfinite(y))
    if len(finite) == 0:
        return finite
    across, up = ((v[finite] - v[finite].min()) / (np.ptp(v[finite]) or 1) for v in (x, y))
    cells = (across * columns).astype(int) * (rows + 1) + (up * rows).astype(int)
    return finite[np.unique(cells, return_index=True)[1]]


def say_nothing_to_show(axes: Any, reason: str) -> None:
    axes.text(0.5, 0.5, reason, ha="center", va="center", color=DARK, transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])
