"""The report and the picture of each kind of result. Nothing is imported until one is asked for."""

from typing import Any

lazy import numpy as np

from gdcli.problem.errors import InputError
from gdcli.problem.objective import Tabulated
lazy from gdcli.output import network_report, reports
lazy from gdcli.output.pictures import networks, prepare
lazy from gdcli.output.pictures.figure import Figure
lazy from gdcli.output.pictures.style import Style


def report(result: Any) -> None:
    match _view(result):
        case "descent":
            reports.minimization(result, result.typed)
        case "example":
            reports.example_fit(result)
        case "derivation":
            reports.derivation(result, result.typed)
        case "fit":
            reports.data_fit(result)
        case "tuning":
            reports.tuning(result, result.typed)
        case "training":
            network_report.training(result)


def figure(result: Any, style: Style) -> Figure:
    if style.is_for_fit and result.view != "fit":
        raise InputError("This picture takes only xlim and ylim.")
    with np.errstate(all="ignore"):  # a picture runs past the function's domain
        return _figure(result, style).limited(style.xlim, style.ylim)


def _figure(result: Any, style: Style) -> Figure:
    match _view(result):
        case "descent":
            return prepare.minimization(result, style)
        case "example":
            return prepare.example_fit(result, style)
        case "derivation":
            return prepare.derivation(result, style)
        case "fit":
            return prepare.data_fit(result, style)
        case "tuning":
            return prepare.tuning(result, style)
        case "training":
            return networks.training(result, style)
    raise InputError("This result has no picture.")


def _view(result: Any) -> str:
    is_example = result.view == "descent" and isinstance(result.problem.objective, Tabulated)
    return "example" if is_example else result.view
