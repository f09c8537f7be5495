"""An input far from 0, such as a timestamp, has powers that rounding cannot tell apart."""

import numpy as np

from gdcli.formula.tokens import tokenize
from gdcli.models.text import ModelText, sides
from gdcli.problem.rows import Rows
from gdcli.problem.space import Array

_FAR_FROM_ZERO = 10  # times its spread


def origin(column: Array) -> float:
    """A round number amid a column that is far from 0; else 0."""
    middle, spread = float(np.median(column)), float(np.ptp(column))
    if not 0 < _FAR_FROM_ZERO * spread < abs(middle):
        return 0.0
    return round(middle, -int(np.floor(np.log10(spread))))


def centred(model: ModelText, rows: Rows) -> str:
    """The model's text, with each such input counted from its origin."""
    origins = dict(zip(model.inputs, map(origin, rows.inputs), strict=False))
    if any(origins.get(token.text) for part in model.let for token in tokenize(part)):
        return model.text
    text = model.text
    for kind, name, start, end in reversed(sides(text)[1]):
        if kind in ("name", "braced") and origins.get(name):
            shift = f"{-origins[name]:+}".removesuffix(".0")
            text = f"{text[:start]}({text[start:end]}{shift}){text[end:]}"
    return text
