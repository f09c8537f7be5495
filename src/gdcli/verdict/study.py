"""What there is to say of groups, comparisons and predictions, as kinds of finding."""

from enum import Enum, auto


class Grouped(Enum):
    ALL_CONVERGED = auto()
    ALL_COMPLETED = auto()
    SOME_FAILED = auto()
    FIRST_FAILURE = auto()
    INTERRUPTED = auto()
    NOT_REACHED = auto()


class Compared(Enum):
    BEST = auto()
    NOT_RANKED = auto()


class Predicted(Enum):
    PREDICTED = auto()
    SOLVED = auto()
    SOME_EMPTY = auto()
    FAILED_GROUP = auto()
    BEYOND_CURVE = auto()
    SEVERAL_ANSWERS = auto()
    EXTRAPOLATED = auto()
    ANOTHER_ANSWER = auto()
    OPEN_BAND = auto()
    BAND_OF_CURVE = auto()
    REMARK = auto()
    REMARK_ON_MANY = auto()
