"""What there is to say of a search. `results/tuning_wording.py` has the sentences."""

from enum import Enum, auto


class Tuned(Enum):
    """How a tuning run came out."""

    BEATS_START = auto()
    BEATS_START_AND_NOISE = auto()
    NO_BETTER = auto()
    NO_BETTER_THAN_NOISE = auto()
    TOO_FEW_RUNS = auto()
    KEPT_START = auto()
    START_FAILED = auto()
    OUTLIERS = auto()
    DISCONNECTED = auto()
    UNCHECKED = auto()
    MEETS_TARGET = auto()
    PASSES_TARGET = auto()
    MORE_RUNS_MAY_MEET = auto()
    SHORT_OF_TARGET = auto()
    INTERRUPTED = auto()
    FAILS_AT_END = auto()
    FAILED_IN_A_ROW = auto()
    FAILED_EVERY_TIME = auto()
    NO_WORKING_START = auto()
    SOME_FAILED = auto()
    LAST_FAILURE = auto()
