"""Every finding about a network in words."""

from enum import Enum
from functools import partial

from gdcli.network.finding import Predicted, Prepared, Trained
from gdcli.results.sentences import written

SENTENCES: dict[Enum, str] = {
    Prepared.ID_LIKE: "Left out, as it looks like an id: {names:list}. --x can choose it.",
    Prepared.CONSTANT: "Left out, as the same in every row: {names:list}.",
    Prepared.TOO_MANY_LEVELS: "Left out, with more than {most:,} levels: {names:list}.",
    Prepared.GAPS_ARE_INPUTS: (
        "Often empty, so those rows are kept and the gap is an input: {names:list}."
    ),
    Prepared.READ_AS_LABELS: "Read as labels, since words stand among the numbers: {names:list}.",
    Prepared.SPELLINGS_MERGED: (
        "Labels that differ only as Yes and yes do count as one, in {names:list}."
    ),
    Prepared.LONE_CLASSES: "A class with only one row may be a typing mistake: {names:list}.",
    Prepared.MAY_BE_CLASSES: (
        "{name} has only {count} values. If they are classes, give --task classification."
    ),
    Trained.STOPPED_EARLY: (
        "It stopped after {epochs:epoch}, when the validation loss no longer fell."
    ),
    Trained.LEVELLED_OFF: "It stopped after {epochs:epoch}, when the loss no longer fell.",
    Trained.RAN_ALL_EPOCHS: "It ran for {epochs:epoch}.",
    Trained.STILL_IMPROVING: "It was still improving, so more --epochs may help.",
    Trained.KEPT: "It keeps the best weights, from epoch {cycle}.",
    Trained.KEPT_START: "No epoch improved on the random start, so it keeps those weights.",
    Trained.BLEW_UP: "It blows up: the rate is too large, so the loss grows.",
    Trained.INTERRUPTED: "Interrupted.",
    Trained.TOO_FEW_TO_VALIDATE: (
        "Nothing was validated: {rows:row} are too few to hold any back, so the scores say "
        "nothing of new rows."
    ),
    Trained.NOT_VALIDATED: "Nothing was validated, so the scores say nothing of new rows.",
    Trained.LEARNT_NOTHING: (
        "It has learnt nothing: it is not clearly better than a guess that ignores the inputs."
    ),
    Trained.OVERFITS_LATER: (
        "After that it overfits: the training loss falls while the validation loss rises."
    ),
    Trained.OVERFITS: (
        "It overfits: it does much better on the training rows than on the held-back ones. More "
        "rows, a smaller --hidden or more --weight-decay may help."
    ),
    Trained.BEATS_LINEAR: "It beats the linear model.",
    Trained.LIKE_LINEAR: "It is not clearly better than the linear model.",
    Trained.WORSE_THAN_LINEAR: "It is worse than the linear model.",
    Predicted.COUNT: "Predicted {target} for {predicted:,} of {rows:row}.",
    Predicted.EMPTY_CELLS: "A cell is empty in {rows:row}.",
    Predicted.OVERFLOWS: "An input is too large to work with in {rows:row}.",
}


in_words = partial(written, SENTENCES)
