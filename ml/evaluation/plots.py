"""Draw an evaluation's charts, as SVG that a page can hold."""

import base64
import io

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ml.evaluation.results import BlandAltman, Chart, Confusion, CurveChart

CAPTIONS = {
    "confusion": "Confusion matrix",
    "roc": "ROC curve",
    "calibration": "Calibration",
    "bland-altman": "Bland-Altman plot",
}
_INK, _GUIDE = "#14608a", "#8a949c"


def data_uri(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def draw(chart: Chart) -> bytes:
    svg = io.BytesIO()
    with rc_context({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "clearlumen"}):
        figure = Figure(figsize=(3.3, 3.1), layout="constrained")
        axes = figure.subplots()
        axes.set_title(CAPTIONS[chart.kind], fontweight="bold", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        if isinstance(chart, Confusion):
            _confusion(axes, chart)
        elif isinstance(chart, CurveChart):
            _curve(axes, chart)
        else:
            _bland_altman(axes, chart)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _confusion(axes: Axes, chart: Confusion) -> None:
    counts = np.array(chart.counts)
    # Shaded by row, so that a rare class shows as well as a common one.
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    across, down = np.arange(len(chart.columns)), np.arange(len(chart.rows))
    axes.pcolormesh(across, down, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    axes.set_xticks(across, chart.columns)
    if len("".join(chart.columns)) > 25:
        axes.set_xticks(across, chart.columns, rotation=30, ha="right")
    axes.set_yticks(down, chart.rows)
    axes.invert_yaxis()
    axes.set(xlabel="Bundle", ylabel="Reference")


def _curve(axes: Axes, chart: CurveChart) -> None:
    axes.plot([0, 1], [0, 1], color=_GUIDE, linestyle="--", linewidth=1)
    axes.plot(chart.x, chart.y, color=_INK, marker="o" if chart.kind == "calibration" else "")
    if chart.kind == "roc":
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    else:
        axes.set(xlabel="Predicted probability of BBPS 0-1", ylabel="Share labelled 0-1")


def _bland_altman(axes: Axes, chart: BlandAltman) -> None:
    means, differences, counts = np.array(chart.points).T
    areas = 10 + min(10, 250 / counts.max()) * counts
    axes.scatter(means, differences, s=areas, color=_INK, alpha=0.5, linewidths=0)
    axes.axhline(chart.bias, color=_INK, linewidth=1)
    for limit in chart.limits:
        axes.axhline(limit, color=_GUIDE, linestyle="--", linewidth=1)
    axes.margins(0.1)
    axes.set(xlabel="Mean of bundle and reference", ylabel="Bundle minus reference")
