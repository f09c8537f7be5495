"""Whatever is done to a saved fit, network or journal, it gives a result or a clear error."""

import io
import json
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdcli
from gdcli.output.csv_files import write_predictions

DATA = Path(__file__).parent / "data"
ROWS = {"g": [*"aaaabbbb"], "x": [1, 2, 3, 4] * 2, "y": [2, 5, 6, 9, 3, 7, 8, 14], "z": [*range(8)]}
NEW = {"g": ["a", "b"], "x": [1, 2], "y": [3, 5], "z": [1, 1], "When": ["2025-01-11"] * 2}
NEW |= {"size": [2.5, 1], "colour": ["red", "red"]}
FITS = [
    {"model": "y = a[g]*u+b", "let": "u = x^p", "fix": {"p": 1}, "weights": "1/x"},
    {"model": "y = exp(a+b*x)", "loss": "poisson", "by": "g"},
    {"likelihood": "-(y-a*x)^2/2"},
    {"y": ["y", "z"], "sigma": "0.1*x"},
]
WORDS = ["", "a", "g", "x", "y", "y=a", "y=a*x", "=", "a[g]", "2025-01-01", "0001-01-01T00:00+09"]
WORDS += ["poisson", "likelihood", "absolute", "completed", "levels", "\ud800"]
anything = st.recursive(
    st.sampled_from([None, True, 0, 1, -1, 10**400, 1e308, 1e-320, *WORDS]) | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=3,
)


@cache
def models():
    stored = [json.loads(path.read_text()) for path in sorted(DATA.glob("*_format_*.json"))]
    fits = [gdcli.fit(ROWS, **options).to_dict() for options in FITS]
    return [*stored, *fits, gdcli.train(ROWS, "y", hidden=2, epochs=1).to_dict()]


def places(part):
    """Each container in a tree of JSON, with each of its keys."""
    if isinstance(part, dict | list):
        for key in part if isinstance(part, dict) else range(len(part)):
            yield part, key
            if key != "trace":
                yield from places(part[key])


def damaged(data, whole):
    """With one part removed, renamed, replaced by another of its own, or by anything."""
    found = list(places(whole := deepcopy(whole)))
    pick = st.randoms(use_true_random=False).map(lambda rng: rng.choice(found))
    part, key = data.draw(pick)
    match data.draw(st.sampled_from(["replace", "replace", "copy", "remove", "rename"])):
        case "replace":
            part[key] = data.draw(anything)
        case "copy":
            other, place = data.draw(pick)
            part[key] = deepcopy(other[place])
        case "rename" if isinstance(part, dict):
            part[data.draw(st.sampled_from(WORDS))] = part.pop(key)
        case _:
            del part[key]
    return whole


@given(st.data())
def test_a_damaged_model(data):
    saved = damaged(data, models()[data.draw(st.integers(0, len(models()) - 1))])
    for options in {}, {"new_values": True}, {"solve": "x"}, {"solve": "t"}:
        with suppress(gdcli.InputError):
            result = gdcli.predict(saved, NEW, **options)
            write_predictions(result, text := io.StringIO())
            assert len(text.getvalue().splitlines()) == 3
            assert json.dumps(result.to_dict(), allow_nan=False)


def test_a_fit_that_lacks_the_column_of_its_readings_is_refused():
    saved = gdcli.fit(ROWS, "y = a*x").to_dict() | {"columns": {"x": "x"}}
    with pytest.raises(gdcli.InputError, match="not the whole output"):
        gdcli.predict(saved, NEW, solve="x")


JOURNALS = {
    "journal_format_1.jsonl": (["echo", "{x}"], {"bounds": {"x": (0, 5)}}),
    "journal_format_2.jsonl": (
        ["echo", "loss={x}{unit}"],
        {"bounds": {"x": (1, 5)}, "choice": {"unit": ["e1", "e0"]}, "metric": "loss"},
    ),
}


@pytest.mark.parametrize("name", JOURNALS)
@settings(max_examples=settings().max_examples // 4)
@given(st.data())
def test_a_damaged_journal_resumes_or_is_left_as_it_is(name, data):
    entries = damaged(data, [*map(json.loads, (DATA / name).read_text().splitlines())])
    Path("journal").write_text(text := "".join(json.dumps(entry) + "\n" for entry in entries))
    command, options = JOURNALS[name]
    budget = len(entries) - 1
    try:
        result = gdcli.tune(command, journal="journal", budget=budget, **options)
    except gdcli.InputError:
        assert Path("journal").read_text() == text
    else:
        assert result.evaluations <= budget and json.dumps(result.to_dict(), allow_nan=False)
