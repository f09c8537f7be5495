"""What there is to say of a result, as data. `results/wording.py` has the sentences."""

from enum import Enum, auto

from gdcli.problem.finding import Finding as Finding
from gdcli.problem.finding import finding as finding


class Outcome(Enum):
    """How a run came out, where the terrain at its end is not the whole story."""

    MATCHES_TARGET = auto()
    MATCHES_ROUNDED = auto()
    MATCHES_ROWS = auto()
    WITHIN_PRECISION = auto()
    OVERSHOT = auto()
    SPENT_BUDGET = auto()
    OUT_OF_CYCLES = auto()
    CRAWLS = auto()
    CYCLES = auto()
    NEVER_SETTLES = auto()
    BLOWS_UP = auto()
    NO_FLOOR = auto()
    SEPARATED = auto()
    COLLAPSED = auto()
    LEFT_DOMAIN = auto()
    NO_GRADIENT = auto()
    SHORT_STEP = auto()
    NO_STEP = auto()
    INTERRUPTED = auto()
    STOPPED = auto()


class Shape(Enum):
    """What a point can turn out to be under constraints."""

    STRICT = auto()  # it curves up along the binding constraints, or they leave no freedom
    FLAT = auto()  # the derivatives cannot tell, but it rises wherever it was probed
    VALLEY = auto()  # other points are as good
    KINK = auto()
    LEVEL = auto()  # the objective is constant, so the point solves the constraints
    SLOPE = auto()
    STATIONARY = auto()  # a maximum, a saddle or an inflection along the constraints
    PLATEAU = auto()
    UNCLEAR = auto()  # the constraints could not be followed, or the function ends here
    LIMIT = auto()  # beside a jump or a hole
    FLOORLESS = auto()
    POLE = auto()


class Infeasibility(Enum):
    CERTAIN = auto()
    LOCAL = auto()
    UNSETTLED = auto()  # the violation still shrinks, as it does towards an asymptote


class Remark(Enum):
    """How a result was arrived at."""

    MOVED_START = auto()
    PLAIN_START = auto()
    THROWN_OUT = auto()
    EQUAL_FIT = auto()
    CHOSE_RATE = auto()
    CHOSE_SCHEDULE = auto()
    BEST_OF_STARTS = auto()
    ONLY_LOCAL = auto()
    BEGAN_ELSEWHERE = auto()
    SEARCHED_INSTEAD = auto()
    STOPPED_AT_ZERO = auto()
    PROFILED_LOWER = auto()
    BEST_FOUND = auto()
    MORE_BASINS = auto()
    NO_RATE_CONVERGED = auto()
    TRAPPED_BY_ROUNDING = auto()
    CUT_SHORT = auto()


class Caveat(Enum):
    """Why an error bar is missing, or is not to be trusted."""

    NO_SPARE_ROWS = auto()
    HELD_BY_BOUND = auto()
    HELD_BY_CONSTRAINT = auto()
    UNDETERMINED = auto()
    UNDETERMINED_HERE = auto()
    TOO_FAR = auto()
    OPEN = auto()
    SHARED_EDGE = auto()
    INFINITE_SLOPE = auto()
    LOWER_ELSEWHERE = auto()
    OVERDISPERSED = auto()
    SIGMA_IS_OFF = auto()
