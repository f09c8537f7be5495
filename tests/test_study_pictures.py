"""What the picture of a lab analysis holds."""

import numpy as np
import pytest
from by_hand import enzyme
from pytest import approx

import gdcli
from gdcli.output import views
from gdcli.output.pictures.figure import Shape
from gdcli.output.pictures.style import Style

MODEL = "rate = Vm*conc/(K+conc)"


def panels(result, **style):
    return views.figure(result, Style.of(**style)).panels


def layers(panel, shape):
    return [layer for layer in panel.layers if layer.shape is shape and len(layer.x)]


@pytest.mark.parametrize(
    "given", [{"model": MODEL, "by": "state"}, {"model": MODEL.replace("Vm", "Vm[state]")}]
)
def test_a_colour_or_a_panel_for_each_group(given):
    result = gdcli.fit(enzyme(), **given)
    top, residuals = panels(result)
    assert [(d.label, d.series) for d in layers(top, Shape.DOTS)] == [
        ("treated", 0),
        ("untreated", 1),
    ]
    assert [len(layers(top, Shape.BAND)), len(layers(residuals, Shape.DOTS))] == [2, 2]
    assert [p.title for p in panels(result, layout="panels")] == ["treated", "", "untreated", ""]


def test_decades_get_a_log_axis_with_room_for_a_control():
    dose = np.array([0, 0.1, 1, 10, 100, 1000])
    fit = gdcli.fit({"conc": dose, "rate": dose / (5 + dose)}, MODEL)
    top, _ = panels(fit)
    assert top.log_x and top.x_range[0] < top.zero_at < 0.1
    assert not panels(fit, xscale="linear")[0].log_x


@pytest.mark.parametrize(("kind", "half"), [(None, 2), ("sem", 2 / 3**0.5)])
def test_replicates_are_a_mean_with_a_bar(kind, half):
    data = {"x": np.repeat([1, 2], 3), "y": [1, 3, 5, 4, 6, 8]}
    top, _ = panels(gdcli.fit(data, "y = a*x"), error_bars=kind)
    assert layers(top, Shape.DOTS)[0].y == approx([3, 6])
    assert layers(top, Shape.BARS)[0].y[:2] == approx([3 - half, 3 + half])


def test_a_constant_column_leaves_the_curve():
    t = np.arange(6.0)
    top, _ = panels(
        gdcli.fit({"dose": [4] * 6, "t": t, "c": 2 * np.exp(-t)}, "c = dose/V*exp(-k*t)")
    )
    (curve,) = layers(top, Shape.LINE)
    assert (top.x_label, curve.y) == ("t", approx(2 * np.exp(-curve.x)))


def test_a_long_label_stays_on_the_sheet():
    label = "Initial velocity of the galactosyltransferase reaction (counts per minute per minute)"
    sheet = gdcli.fit(enzyme(), MODEL).figure(ylabel=label)
    text = sheet.axes[0].yaxis.label
    assert text.get_text().split() == label.split()
    assert all(sheet.bbox.contains(*corner) for corner in text.get_window_extent().corners())
