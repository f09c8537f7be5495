"""Which picture suits a result."""

from typing import Any

import numpy as np

from gdcli.output.pictures import histories, landscapes
from gdcli.output.pictures.figure import Figure
from gdcli.output.plain import printable, shortened
from gdcli.output.tables import brief, run_name
lazy from gdcli.output.pictures.fits import fit_panels


def prepare(result: Any, report: str, title: str) -> Figure:
    """`report` is the kind of result, as in `output.reports`."""
    with np.errstate(all="ignore"):
        if report == "derivation":
            panels = landscapes.tangents(result)
            return Figure(_title(title), "the curve, and its tangent at each point", panels)
        value_name = {"example_fit": "error", "data_fit": "loss", "tuning": "output"}.get(
            report, "f"
        )
        if report == "example_fit":
            inputs, targets = result.problem.objective.inputs, result.problem.objective.targets
            title = (
                f"input {', '.join(map(brief, inputs))}, target {', '.join(map(brief, targets))}"
            )
        if result.pace:
            panels = [histories.sweep(result.runs)]
        elif report == "tuning":
            panels = histories.tuning(result)
        elif report == "data_fit":
            panels = fit_panels(result)
            panels += histories.descent(result, value_name)[:1] if result.runs else []
        elif len(result.solution) == 1:
            panels = [landscapes.curve(result, value_name)]
        elif len(result.solution) == 2:
            panels = [landscapes.contours(result)]
        else:
            panels = histories.descent(result, value_name)
    unit = "epoch" if result.solved and result.solved.plan.in_epochs else "cycle"
    cycles = f"{result.cycles:,} {unit}{'' if result.cycles == 1 else 's'}"
    caption = f"{'best: ' if result.runs else ''}{run_name(result)}, {result.status} after {cycles}"
    return Figure(_title(getattr(result, "model", title)), caption, panels)


def _title(text: str) -> str:
    return shortened(printable(text), 76)
