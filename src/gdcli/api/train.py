"""Train a network on a table."""

import os
from typing import Any

from gdcli.api.checks import check, check_count, choose, several
from gdcli.api.options import checked_options
from gdcli.api.rows import chosen_rows
from gdcli.data.files.overlap import refuse_overlap
from gdcli.data.reading import Reading
from gdcli.network.dataset import load
from gdcli.network.perceptron import ACTIVATIONS
from gdcli.network.session import check_request, train_all
from gdcli.network.settings import TASKS, Settings
from gdcli.results.command import option_words
from gdcli.results.trace_file import observing
from gdcli.results.training import Training, training_of
from gdcli.solve.trace import Progress

_REPEATED = "x", "ignore", "where", "hidden"


def train(
    data: Any, y: str | None = None, *, progress: Progress | None = None, **given: Any
) -> Training:
    """Train a network to predict the column `y`. It takes the options of `gdcli train`."""
    reading = Reading.taken_from(given)
    own: dict[str, Any] = {name: given.pop(name, None) for name in Settings._fields} | {"y": y}
    own |= {name: tuple(several(own[name])) or None for name in _REPEATED}
    settings = _checked(Settings(**{name: v for name, v in own.items() if v is not None}))
    methods = several(given.pop("method", None)) or ["adam"]
    epochs = given.pop("epochs", None)  # which here suit every method
    check_count("--epochs", epochs, least=1)
    options = checked_options(method=["adam" if m == "auto" else m for m in methods], **given)
    options = options._replace(epochs=epochs and int(epochs))
    check_request(settings, options)
    refuse_overlap(reads=[data], writes=[options.trace])
    columns, target = settings.columns, settings.y or "y"
    table = chosen_rows(data, reading, columns, settings.where, target, may_be_words=True)
    dataset = load(table, settings, options.seed)
    del table  # training holds the rows once
    with observing(options.trace, progress) as observer:
        session = train_all(dataset, settings, options, observer)
    words = ["train", os.fspath(data) if isinstance(data, str | os.PathLike) else "DATA"]
    own["hidden"] = own["hidden"] and ",".join(map(str, settings.hidden))
    return training_of(session, settings.where, [*words, *option_words(own), *reading.words()])


def _checked(settings: Settings) -> Settings:
    for width in settings.hidden:
        check_count("--hidden", width, least=1)
    check_count("--patience", settings.patience, least=1)
    check("--weight-decay", settings.weight_decay, least=0)
    check("--validation", settings.validation, least=0, below=1)
    choose("--activation", settings.activation or "relu", ACTIVATIONS)
    choose("--task", settings.task or TASKS[0], TASKS)
    return settings._replace(hidden=tuple(map(int, settings.hidden)))
