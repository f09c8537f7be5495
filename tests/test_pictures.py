"""Pictures: what they hold, and that every kind can be drawn."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gdcli
from gdcli.output import views
from gdcli.output.pictures.figure import Shape
from gdcli.output.pictures.style import Style

KINDS = {
    "curve": "minimize x^2 --lr 0.1 --x0 3",
    "no step": "minimize x^2 --x0 0",
    "swings": "fit --input 0.2 --target 8 --alpha 35",
    "two weights": "fit --input 1 --input 2 --target 8 --alpha 0.1",
    "blow-up": "minimize 'exp(x^2)' --lr 10 --x0 2",
    "undefined": "minimize 'x-log(x)' --lr 10 --x0 5",
    "pole": "minimize '1/x' --x0 -1",
    "huge": "minimize '1e290*(x/1e200-1)^2' --x0 3e200",
    "tangents": "derive '{$a_}^3+1/y' --at 1",
    "no points": "derive 'sqrt(x-100)'",
    "contours": "minimize 'x-log(x)+y^2' --x0 3 --lr 0.1 --lr 0.9 --lr 9",
    "minima": "minimize 'sin(x)*cos(y)' --bounds x=-5:5,y=-5:5 --global",
    "history": "minimize 'x^2+y^2+z^4-7' --x0 1 --method newton --method cg",
    "empty history": "minimize 'x^2+y^2+z^2' --x0 0",
    "sweep": "minimize x^2 --x0 1 --sweep",
    "fit": "fit data.csv --model 'y = a*x^b'",
    "failed fit": "fit data.csv --model 'y = a*x+b' --lr 9 --lr 0.5",
    "several inputs": "fit data.csv",
    "several outputs": "fit data.csv --y y --y u",
    "tune": "tune --bounds x=0:1 --budget 20 -- echo {x}",
    "failed tune": "tune --bounds x=0:1 -- false {x}",
}


def picture(result, **style):
    return views.figure(result, Style.of(**style))


@pytest.fixture(autouse=True)
def data(in_empty_folder):
    Path("data.csv").write_text("x,u,y\n1,5,1.1\n2,3,3.9\n3,4,9.2\n4,1,15.8\n5,2,25.1\n")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_fits_the_terminal_and_saves(cli, kind):
    output = cli(KINDS[kind].replace(" ", " --json --plot --save-plot out.svg ", 1))
    assert output.json["status"] != "error"
    lines = output.err.splitlines()
    assert len(lines) > 12
    assert max(map(len, lines)) <= 80
    assert Path("out.svg").read_text().rstrip().endswith("</svg>")


@pytest.mark.parametrize(("name", "magic"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_formats(cli, name, magic):
    cli(f"{KINDS['curve']} --save-plot {name}")
    assert Path(name).read_bytes().startswith(magic)


@pytest.mark.parametrize("kind", ["swings", "failed fit", "tune", "sweep"])
def test_gif_moves(cli, kind):
    cli(KINDS[kind].replace(" ", " --save-plot a.gif ", 1))
    with Image.open("a.gif") as image:
        assert image.n_frames > 2


@pytest.mark.parametrize("path", ["absent/a.png", "a.bmp"])
def test_path_is_checked_before_the_work(refusal, path):
    assert path in refusal(f"tune --bounds x=0:1 --save-plot {path} -- touch probe {{x}}")
    assert not Path("probe").exists()


def test_steps_lie_on_the_curve():
    (panel,) = picture(gdcli.minimize("x^2", lr=0.25, x0=4)).panels
    steps = next(layer for layer in panel.layers if layer.shape is Shape.STEPS)
    assert (list(steps.x[:3]), list(steps.y[:3])) == ([4, 2, 1], [16, 4, 1])


def test_pole_neither_flattens_the_curve_nor_is_joined():
    (panel,) = picture(gdcli.derive("1/(x-0.123)", [-1, 1])).panels
    assert panel.y_range[1] < 50
    assert np.isnan(panel.layers[0].y).sum() == 1


def test_a_large_fit_draws_a_sample():
    x = np.arange(100_000.0)
    top, _ = picture(gdcli.fit({"x": x, "y": x % 7})).panels
    assert max(len(layer.x) for layer in top.layers) == 4_000
