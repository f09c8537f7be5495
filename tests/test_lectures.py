"""What a teacher needs: fair comparisons, chosen axes, captioned GIFs, and pictures from Python."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gdcli
from gdcli.output import views
from gdcli.output.pictures.animation import readout
from gdcli.output.pictures.figure import Shape
from gdcli.output.pictures.style import Style

X, Y = np.array([0.0, 1, 2, 3]), np.array([1.0, 2.5, 5.5, 7])
LINE = {"x": X, "y": Y}
RESULTS = {
    "curve": lambda: gdcli.minimize("x^2", x0=1, lr=0.1),
    "contours": lambda: gdcli.minimize("x^2+y^2", x0=1, lr=0.1),
    "history": lambda: gdcli.minimize("x^2+y^2+z^2", x0=1, lr=0.1),
    "one of several": lambda: gdcli.minimize("x^2", x0=1, lr=[0.1, 0.2]).runs[0],
    "sweep": lambda: gdcli.minimize("x^2", x0=1, sweep=True, max_iter=100),
    "tangents": lambda: gdcli.derive("x^2", at=1),
    "example": lambda: gdcli.fit(inputs=0.2, targets=8, lr=18),
    "fit": lambda: gdcli.fit(LINE),
    "descent of a fit": lambda: gdcli.fit(LINE, lr=0.1),
    "groups": lambda: gdcli.fit({"x": [*X, *X], "y": [*Y, *-Y], "g": [*"aaaabbbb"]}, by="g"),
    "tuning": lambda: gdcli.tune(lambda n: n * n, bounds={"n": (-1, 2)}, budget=20),
}


def picture(result, **style):
    return views.figure(result, Style.of(**style))


def paths(panel):
    return [layer for layer in panel.layers if layer.shape is Shape.STEPS]


def test_gd_takes_one_step_on_all_the_rows_in_each_epoch():
    a = b = 0.0
    for _ in range(5):
        misses = a * X + b - Y
        a, b = a - 0.1 * np.mean(misses * X), b - 0.1 * np.mean(misses)
    fit = gdcli.fit(LINE, "y = a*x+b", method="gd", epochs=5, lr=0.1)
    assert (fit.method, fit.cycles, fit.solution) == ("gd", 5, pytest.approx({"a": a, "b": b}))


def test_gd_on_batches_is_called_sgd():
    assert gdcli.fit(LINE, method="gd", batch_size=2, epochs=2, lr=0.1).method == "sgd"


def test_each_batch_of_sgd_is_drawn_beside_batch_descent():
    rates = {"gd": 0.2, "sgd": 0.05}
    fit = gdcli.fit(LINE, "y = a*x+b", method=["gd", "sgd"], lr=rates, epochs=3, batch_size=1)
    contours, data = picture(fit).panels
    batch, stochastic = paths(contours)
    assert (contours.layers[0].shape, data.is_beside) == (Shape.CONTOURS, True)
    assert (len(batch.x), len(stochastic.x)) == (1 + 3, 1 + 3 * 4)
    from_one_row = [pytest.approx((0.05 * y * x, 0.05 * y)) for x, y in zip(X, Y, strict=True)]
    assert (stochastic.x[1], stochastic.y[1]) in from_one_row


def test_each_method_has_its_own_rate(cli):
    line = "minimize x^2 --x0 1 --method gd --method adam --lr gd=0.25,adam=0.5 --lr gd=0.1 --json"
    runs = cli(line).json["runs"]
    assert [(run["method"], run["lr"]) for run in runs] == [
        ("gd", 0.25),
        ("gd", 0.1),
        ("adam", 0.5),
    ]
    assert [run["trace"][0]["solution"]["x"] for run in runs] == pytest.approx([0.5, 0.8, 0.5])


def test_a_rate_for_a_method_that_takes_none_is_refused(refusal):
    assert "newton" in refusal("minimize x^2 --method gd --method newton --lr gd=0.1,newton=1")


@pytest.mark.parametrize("formula", ["x^2", "x^2+3y^2", "x^4+y^4"])
@pytest.mark.parametrize("wild", [5, 50, 1e9])
def test_a_run_that_diverges_squashes_no_other(formula, wild):
    alone, beside = (
        picture(gdcli.minimize(formula, x0=1, lr=rates, max_iter=300)).panels[0]
        for rates in (0.1, [0.1, wild])
    )
    assert np.ptp(beside.x_range) < 2 * np.ptp(alone.x_range)
    assert np.ptp(beside.y_range) < 2 * np.ptp(alone.y_range)
    assert len(paths(beside)[1].x) > 1


def test_every_path_leaves_a_saddle():
    methods = ["gd", "momentum", "adam"]
    result = gdcli.minimize("x^2-y^2", x0={"x": 1, "y": 0.001}, lr=0.1, method=methods)
    (panel,) = picture(result).panels
    assert [max(path.y) > 0.9 for path in paths(panel)] == [True] * 3
    assert panel.y_range[1] < 5


def test_paths_that_coincide_can_all_be_seen(cli):
    result = gdcli.minimize("x^2-y^2", x0={"x": 1, "y": 0}, lr=[0.1, 0.2, 0.3])
    assert [path.girth for path in paths(picture(result).panels[0])] == [2, 1, 0]
    drawn = cli("minimize x^2-y^2 --x0 x=1,y=0 --lr 0.02 --lr 0.0201 --json --plot").err
    (row,) = (line for line in drawn.splitlines() if "┤" in line and "S" in line)
    assert {"o", "x"} <= set(row)


@pytest.mark.parametrize("kind", RESULTS)
def test_every_result_has_a_figure_with_limits_and_a_notebook_form(kind, capsys):
    result = RESULTS[kind]()
    figure = result.figure(xlim=(-2, 30), ylim=(0.5, 9))
    assert (figure.axes[0].get_xlim(), figure.axes[0].get_ylim()) == ((-2, 30), (0.5, 9))
    assert result._repr_html_().count("\n") > 4
    assert capsys.readouterr() == ("", "")


def test_the_function_is_drawn_across_the_limits():
    (panel,) = picture(RESULTS["curve"](), xlim=(-10, 10), ylim=(None, 100)).panels
    assert panel.layers[0].y == pytest.approx(np.linspace(-10, 10, len(panel.layers[0].x)) ** 2)


def test_a_limit_past_the_open_side_takes_it_along():
    (panel,) = picture(RESULTS["curve"](), xlim=(50, None)).panels
    assert 50 == panel.x_range[0] < panel.x_range[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--xlim 0:1", "--plot"),
        ("--plot --xlim 2:1", "below the upper"),
        ("--plot --ylim 1:1", "below the upper"),
        ("--plot --ylim 3", "interval"),
        ("--plot --ylim 0:nan", "finite"),
    ],
)
def test_bad_limits(refusal, options, cause):
    assert cause in refusal(f"minimize x^2 {options}")


def test_a_gif_tells_the_step_and_the_value(cli):
    figure = picture(gdcli.minimize("x^2", x0=4, lr=0.25))
    assert [text for text, _ in readout(figure, -1)] == ["start", "x = 4", "f = 16"]
    assert [text for text, _ in readout(figure, 1)] == ["cycle 1", "x = 1", "f = 1"]
    cli("minimize x^2 --x0 4 --lr 0.25 --max-iter 2 --save-plot a.gif")
    with Image.open("a.gif") as image:
        strips = set()
        for frame in range(image.n_frames):
            image.seek(frame)
            strips.add(np.array(image.convert("L"))[-30:].tobytes())
    assert len(strips) == 3


def test_the_notebook_form_is_the_report_as_text(cli, monkeypatch):
    report = cli("minimize 'if(x<1, x^2, 2x-1)' --x0 3").out
    monkeypatch.setenv("FORCE_COLOR", "1")
    page = gdcli.minimize("if(x<1, x^2, 2x-1)", x0=3)._repr_html_()
    assert report.strip().replace("<", "&lt;").replace(">", "&gt;") in page


def test_a_figure_shows_itself_in_a_notebook_and_saves():
    figure = RESULTS["curve"]().figure()
    figure.savefig("a.png")
    assert figure._repr_png_() == Path("a.png").read_bytes()


def test_a_pickled_result_still_reads_and_says_why_it_has_no_figure():
    result = pickle.loads(pickle.dumps(RESULTS["curve"]()))
    assert "converged: Found" in result._repr_html_()
    with pytest.raises(gdcli.InputError, match="pickled"):
        result.figure()


def test_a_plain_run_imports_nothing_that_draws():
    code = "import sys, gdcli; gdcli.minimize('x^2'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in modules if name.startswith(("gdcli.output", "matplotlib"))] == []
