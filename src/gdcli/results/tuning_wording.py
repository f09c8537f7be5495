"""Every finding about a tuning run in words."""

from enum import Enum
from functools import partial

from gdcli.results.sentences import written
from gdcli.tuning.finding import Tuned

SENTENCES: dict[Enum, str] = {
    Tuned.BEATS_START: "The result, {result:estimate}, beats the start's {start:estimate}.",
    Tuned.BEATS_START_AND_NOISE: (
        "The result, {result:estimate}, beats the start's {start:estimate} by more than the noise."
    ),
    Tuned.NO_BETTER: "The result, {result:estimate}, does not beat the start's {start:estimate}.",
    Tuned.NO_BETTER_THAN_NOISE: (
        "The result, {result:estimate}, does not beat the start's {start:estimate} by more than "
        "the noise."
    ),
    Tuned.TOO_FEW_RUNS: (
        "Too few runs were repeated to tell the result, {result:estimate}, from the start's "
        "{start:estimate} and from noise."
    ),
    Tuned.START_FAILED: "The given start failed, so the first setting that worked stands in.",
    Tuned.OUTLIERS: "Of their repeats, {count:,} lay far from the rest and did not count.",
    Tuned.DISCONNECTED: "The scheduler was lost, so the search stopped early.",
    Tuned.KEPT_START: "Nothing better was found, so the result is the start.",
    Tuned.UNCHECKED: "Convergence is not checked.",
    Tuned.MEETS_TARGET: "The output, {output:estimate}, meets the target.",
    Tuned.PASSES_TARGET: (
        "The nearest to the target is {output:estimate}: the output passes it, but no run met it."
    ),
    Tuned.MORE_RUNS_MAY_MEET: "Unless it jumps there, a larger --budget gets nearer.",
    Tuned.SHORT_OF_TARGET: (
        "The nearest to the target is {output:estimate}: the output does not reach it within "
        "--bounds."
    ),
    Tuned.INTERRUPTED: "Interrupted. The best setting so far is {best}.",
    Tuned.FAILS_AT_END: "The program fails at the setting found: at {at}, {cause}",
    Tuned.FAILED_IN_A_ROW: "The program failed {count} times in a row.",
    Tuned.FAILED_EVERY_TIME: "The program failed every time.",
    Tuned.NO_WORKING_START: "If it works somewhere, give that as --x0.",
    Tuned.SOME_FAILED: "Of the evaluations, {count:,} failed.",
    Tuned.LAST_FAILURE: "The last time, at {at}, {cause}",
}


in_words = partial(written, SENTENCES)
