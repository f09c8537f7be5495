"""Train a network on a table."""

import os
from dataclasses import replace
from typing import Any

from gdcli.api.checks import check, check_count, choose, several
from gdcli.api.options import checked_options
from gdcli.data.overlap import refuse_overlap
from gdcli.data.reading import Reading
from gdcli.data.source import open_table
from gdcli.data.table import Table
from gdcli.network.dataset import load
from gdcli.network.perceptron import ACTIVATIONS
from gdcli.network.session import check_request, train_all
from gdcli.network.settings import TASKS, Settings
from gdcli.results.command import option_words
from gdcli.results.trace_file import observing
from gdcli.results.training import Training, training_of
from gdcli.solve.trace import Progress
lazy from gdcli.data.replicates import stacked


def train(
    data: Any, y: str | None = None, *, progress: Progress | None = None, **given: Any
) -> Training:
    """Train a network to predict the column `y`. It takes the options of `gdcli train`."""
    reading = Reading.taken_from(given)
    own: dict[str, Any] = {name: given.pop(name, None) for name in Settings._fields} | {"y": y}
    own |= {name: tuple(several(own[name])) or None for name in ("x", "ignore", "hidden")}
    settings = _checked(Settings(**{name: v for name, v in own.items() if v is not None}))
    methods = several(given.pop("method", None)) or ["adam"]
    epochs = given.pop("epochs", None)  # which here suit every method
    check_count("--epochs", epochs, least=1)
    options = checked_options(method=["adam" if m == "auto" else m for m in methods], **given)
    options = replace(options, epochs=epochs and int(epochs))
    check_request(settings, options)
    refuse_overlap(reads=[data], writes=[options.trace])
    dataset = load(_table(data, reading, settings), settings, options.seed)
    with observing(options.trace, progress) as observer:
        session = train_all(dataset, settings, options, observer)
    words = ["train", os.fspath(data) if isinstance(data, str | os.PathLike) else "DATA"]
    own["hidden"] = own["hidden"] and ",".join(map(str, settings.hidden))
    return training_of(session, [*words, *option_words(own), *reading.words()])


def _table(data: Any, reading: Reading, settings: Settings) -> Table:
    table = open_table(data, reading, settings.columns, may_be_words=True)
    return table if reading.stack is None else stacked(table, settings.y or "y", settings.columns)


def _checked(settings: Settings) -> Settings:
    for width in settings.hidden:
        check_count("--hidden", width, least=1)
    check_count("--patience", settings.patience, least=1)
    check("--weight-decay", settings.weight_decay, least=0)
    check("--validation", settings.validation, least=0, below=1)
    choose("--activation", settings.activation or "relu", ACTIVATIONS)
    choose("--task", settings.task or TASKS[0], TASKS)
    return settings._replace(hidden=tuple(map(int, settings.hidden)))
