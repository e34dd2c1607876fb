"""The few kinds of chart that reports use, as Vega-Lite specifications.

Colours are Okabe and Ito's, and shape or dash always repeats what colour says. Charts are narrow enough to read on
a phone.
"""

from collections.abc import Sequence
from typing import Any

import polars as pl

from advisee.tables.formats import plain
from advisee.tables.result import finite

Spec = dict[str, Any]

WIDTH = 400
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#7A5C00", "#56B4E9", "#E69F00", "#555555"]
GREY = "#6B7280"
_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left", "triangle-right"]
_DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [4, 4], [1, 3], [10, 4], [3, 1]]
_TEXT = {
    "labelFontSize": 12,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
    "labelColor": "#1F2937",
    "titleColor": "#1F2937",
}
_THEME = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "aria": False,
    "axis": {**_TEXT, "gridColor": "#E9EBEF", "domainColor": "#9CA3AF", "tickColor": "#9CA3AF", "labelLimit": 170},
    "legend": {**_TEXT, "orient": "top", "columns": 2, "labelLimit": 150, "symbolOpacity": 1, "symbolStrokeWidth": 0},
}
_HOLLOW_LEGEND = {"config": {**_THEME, "legend": {**_TEXT, "orient": "top", "symbolStrokeWidth": 2}}}
_LINE_LEGEND = {
    "config": {
        **_THEME,
        "legend": {**_TEXT, "orient": "top", "symbolOpacity": 1, "symbolType": "stroke", "symbolSize": 400},
    }
}


def to_svg(spec: Spec) -> str:
    import vl_convert

    whole = {
        "width": WIDTH,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "background": "white",
        "config": _THEME,
        **spec,
    }
    return vl_convert.vegalite_to_svg(whole, allowed_base_urls=[])


def _data(table: pl.DataFrame) -> Spec:
    rows = finite(table).with_columns(pl.selectors.float().round_sig_figs(6)).to_dicts()
    return {
        "values": [
            {key: plain(value) if isinstance(value, str) else value for key, value in row.items()} for row in rows
        ]
    }


def axis(field: str, title: str, form: str | None = None, domain: Sequence[float] | None = None) -> Spec:
    """A quantitative axis. `form` is a d3 format, such as `.0%`."""
    scale = {"domain": list(domain)} if domain else {"zero": False}
    ticks: Spec = (
        {"tickCount": 5}
        | ({"format": form} if form else {})
        | ({"labelExpr": "datum.value % 1 ? '' : datum.label"} if form == "d" else {})
    )
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": ticks}


def _by_series(table: pl.DataFrame, *channels: str) -> Spec:
    if "series" not in table.columns:
        return {"color": {"value": COLOURS[0]}}
    names = [plain(str(name)) for name in table["series"].unique(maintain_order=True)]
    ranges = {"color": COLOURS, "shape": _SHAPES, "strokeDash": _DASHES}
    legend = {"title": None, "columns": 3 if len("".join(names)) < 30 else 2} if len(names) > 1 else None
    return {
        one: {"field": "series", "type": "nominal", "scale": {"domain": names, "range": ranges[one]}, "legend": legend}
        for one in channels
    }


def _rule(channel: str, at: float) -> Spec:
    mark = {"type": "rule", "color": GREY, "strokeDash": [4, 3]}
    return {
        "data": {"values": [{"at": at}]},
        "mark": mark,
        "encoding": {channel: {"field": "at", "type": "quantitative"}},
    }


def intervals(
    table: pl.DataFrame,
    title: str,
    form: str | None = None,
    *,
    rule: float | None = None,
    domain: Sequence[float] | None = None,
) -> Spec:
    """A row for each `label`: a dot at `value`, a line from `low` to `high`, and a hollow dot at any `other`."""
    table = table.drop_nulls("value")
    series = table["series"].n_unique() if "series" in table.columns else 1
    place: Spec = {
        "y": {
            "field": "label",
            "type": "nominal",
            "sort": None,
            "title": None,
            "axis": {"ticks": False, "domain": False, "labelPadding": 6, "grid": series == 1},
        }
    }
    if series > 1:
        place["yOffset"] = {"field": "series", "sort": None}
        place["y"]["scale"] = {"paddingInner": 0.35}
    x = axis("value", title, form, domain)
    layers = [
        {
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": {**place, "x": {**x, "field": "low"}, "x2": {"field": "high"}, **_by_series(table, "color")},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 60, "opacity": 1},
            "encoding": {**place, "x": x, **_by_series(table, "color", "shape")},
        },
    ]
    if "other" in table.columns and table["other"].count():
        layers.append(
            {
                "mark": {"type": "point", "size": 60, "color": GREY, "opacity": 1},
                "encoding": {**place, "x": {**x, "field": "other"}},
            }
        )
    height = max(1, table["label"].n_unique()) * (12 + 10 * series)
    return {"data": _data(table), "height": height, "layer": layers + ([] if rule is None else [_rule("x", rule)])}


def lines(
    table: pl.DataFrame,
    x: Spec,
    y: Spec,
    *,
    diagonal: bool = False,
    points: bool = True,
    steps: bool = False,
    whiskers: bool = False,
    rule: float | None = None,
) -> Spec:
    """A line of `value` over `x` for each `series`, with a band from `low` to `high` if those are there."""
    layers: list[Spec] = []
    shape = {"interpolate": "step-after"} if steps else {}
    if "low" in table.columns and table["low"].count():
        band = {"x": x, "y": {**y, "field": "low"}, "y2": {"field": "high"}, **_by_series(table, "color")}
        layers.append(
            {"mark": {"type": "rule"} if whiskers else {"type": "area", "opacity": 0.16, **shape}, "encoding": band}
        )
    dashes = {
        key: {**value, "legend": None} if points else value
        for key, value in _by_series(table, "strokeDash").items()
        if key != "color" and not whiskers
    }
    layers.append(
        {
            "mark": {"type": "line", "strokeWidth": 2, **shape},
            "encoding": {"x": x, "y": y, **_by_series(table, "color"), **dashes},
        }
    )
    if points:
        layers.append(
            {
                "mark": {"type": "point", "filled": not whiskers, "size": 80 if whiskers else 35, "opacity": 1},
                "encoding": {"x": x, "y": y, **_by_series(table, "color", "shape")},
            }
        )
    layers += [] if rule is None else [_rule("y", rule)]
    if diagonal:
        ends = _data(pl.DataFrame({"x": [table["x"].min(), table["x"].max()]}))
        layers.insert(
            0,
            {
                "data": ends,
                "mark": {"type": "line", "color": GREY, "strokeDash": [4, 3], "strokeWidth": 1},
                "encoding": {"x": x, "y": {**y, "field": "x"}},
            },
        )
    legend = _LINE_LEGEND if not points else _HOLLOW_LEGEND if whiskers else {}
    return {"data": _data(table), "height": 210, "layer": layers} | legend


def trajectories(table: pl.DataFrame, x: Spec, y: Spec) -> Spec:
    """A thin line for each `line`, styled by its `series`."""
    opacity = max(0.25, min(0.9, 8 / table["line"].n_unique()))
    encoding = {"x": x, "y": y, "detail": {"field": "line"}, **_by_series(table, "color", "strokeDash")}
    return {
        "data": _data(table),
        "height": 220,
        "mark": {"type": "line", "strokeWidth": 1.3, "opacity": opacity},
        "encoding": encoding,
    } | _LINE_LEGEND


def scatter(table: pl.DataFrame, x: Spec, y: Spec) -> Spec:
    mark = {"type": "point", "filled": True, "size": 28, "opacity": max(0.35, min(0.9, 40 / max(table.height, 1)))}
    return {
        "data": _data(table),
        "height": 240,
        "mark": mark,
        "encoding": {"x": x, "y": y, **_by_series(table, "color", "shape")},
    }


def histogram(
    values: pl.Series,
    title: str,
    ends: tuple[float, float],
    *,
    form: str | None = None,
    rule: float | None = None,
    unit: str = "People",
) -> Spec:
    """Twenty bins between `ends`. Values beyond them fall into the outer bins."""
    low, width = ends[0], (ends[1] - ends[0]) / 20 or 1
    places = ((values.drop_nulls() - low) / width + 1e-9).floor().clip(0, 19).alias("at").value_counts().sort("at")
    table = places.select("count", start=low + pl.col("at") * width, end=low + (pl.col("at") + 1) * width)
    x = axis("start", title, form, (low, low + 20 * width))
    x["axis"]["grid"] = False
    encoding = {
        "x": x,
        "x2": {"field": "end"},
        "y": axis("count", unit, "d") | {"scale": {"zero": True}},
        "y2": {"datum": 0},
    }
    bars = {"mark": {"type": "rect", "color": COLOURS[0], "stroke": "white", "strokeWidth": 1}, "encoding": encoding}
    return {"data": _data(table), "height": 160, "layer": [bars] + ([] if rule is None else [_rule("x", rule)])}


def bars(table: pl.DataFrame, title: str, form: str | None = None) -> Spec:
    """A bar of length `value` for each `label`."""
    y = {"field": "label", "type": "nominal", "sort": None, "title": None, "axis": {"ticks": False, "labelPadding": 6}}
    encoding = {"y": y, "x": axis("value", title, form) | {"scale": {"zero": True}}}
    return {
        "data": _data(table),
        "height": 24 * table.height,
        "mark": {"type": "bar", "color": COLOURS[0]},
        "encoding": encoding,
    }


def heatmap(table: pl.DataFrame, x_title: str, y_title: str, legend: str) -> Spec:
    """Cells at `x` and `y`, blue where `difference` is positive and orange where it is negative."""
    reach = max(float(table["difference"].abs().max() or 0), 0.01)  # type: ignore[arg-type]
    scale = {"domain": [-reach, 0, reach], "range": [COLOURS[1], "#F7F7F7", COLOURS[0]], "interpolate": "lab"}
    ticks = {"format": ".2f", "formatType": "number", "labelAngle": 0, "labelOverlap": "parity", "labelSeparation": 4}
    encoding = {
        "x": {"field": "x", "type": "ordinal", "title": x_title, "axis": ticks},
        "y": {"field": "y", "type": "ordinal", "title": y_title, "sort": "descending", "axis": ticks},
        "color": {
            "field": "difference",
            "type": "quantitative",
            "scale": scale,
            "legend": {"title": legend, "format": "+.2f", "gradientLength": 240, "titleLimit": 320},
        },
    }
    return {"data": _data(table.select("x", "y", "difference")), "height": 200, "mark": "rect", "encoding": encoding}
