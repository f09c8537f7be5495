"""Minimize a formula, fit a data file or tune a program, with a truthful verdict."""

lazy from gdcli.api.derive import derive
lazy from gdcli.api.fit import fit
lazy from gdcli.api.minimize import minimize
lazy from gdcli.api.predict import predict
lazy from gdcli.api.train import train
lazy from gdcli.api.tune import tune
lazy from gdcli.problem.errors import InputError
lazy from gdcli.results.result import Result

__version__ = "0.1.0"
__all__ = ["InputError", "Result", "derive", "fit", "minimize", "predict", "train", "tune"]
