"""What there is to say of groups, comparisons and predictions, in words."""

from enum import Enum
from functools import partial

from gdcli.results.sentences import written
from gdcli.verdict.study import Compared, Grouped, Predicted

SENTENCES: dict[Enum, str] = {
    Grouped.ALL_CONVERGED: "Found a minimum in every group, {count:,} in all.",
    Grouped.ALL_COMPLETED: "Ran every group, {count:,} in all. Convergence is not checked.",
    Grouped.SOME_FAILED: "Fitted {fitted:,} of {count:,} groups. Failed: {failed:list}.",
    Grouped.FIRST_FAILURE: "In {label}: {cause}",
    Grouped.INTERRUPTED: "Interrupted, with {fitted:,} of {count:,} groups fitted.",
    Grouped.NOT_REACHED: "Interrupted before this group was fitted.",
    Compared.BEST: "Model {number} is the best of {count} by {criterion}.",
    Compared.NOT_RANKED: "Not ranked, having no minimum: model {numbers:list}.",
    Predicted.PREDICTED: "Predicted {targets:list} for {done:,} of {rows:,} rows.",
    Predicted.SOLVED: "Found {unknown} for {done:,} of {rows:,} rows.",
    Predicted.SOME_EMPTY: "The others have an empty cell, or lie where the model is undefined.",
    Predicted.FAILED_GROUP: "The fit of its group failed.",
    Predicted.BEYOND_CURVE: "The reading is beyond the curve.",
    Predicted.SEVERAL_ANSWERS: (
        "There is more than one answer: {answers:numbers}. Choose a range with --bounds."
    ),
    Predicted.EXTRAPOLATED: "The answer is outside the range of the standards.",
    Predicted.ANOTHER_ANSWER: (
        "There is another answer outside the range of the standards: {answers:numbers}."
    ),
    Predicted.OPEN_BAND: "The data sets no {side} limit on the answer.",
    Predicted.BAND_OF_CURVE: "Each reading is taken as exact, so the band is that of the curve.",
    Predicted.REMARK: "At {place}: {remark}",
    Predicted.REMARK_ON_MANY: "At {place}, and {more:,} more like it: {remark}",
}


in_words = partial(written, SENTENCES)
