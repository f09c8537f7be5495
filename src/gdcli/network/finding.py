"""What there is to say of a network. `results/network_wording.py` has the sentences."""

from enum import Enum, auto


class Prepared(Enum):
    """What was decided about the table."""

    ID_LIKE = auto()
    CONSTANT = auto()
    TOO_MANY_LEVELS = auto()
    GAPS_ARE_INPUTS = auto()
    READ_AS_LABELS = auto()
    SPELLINGS_MERGED = auto()
    LONE_CLASSES = auto()
    MAY_BE_CLASSES = auto()


class Trained(Enum):
    STOPPED_EARLY = auto()
    LEVELLED_OFF = auto()
    RAN_ALL_EPOCHS = auto()
    STILL_IMPROVING = auto()
    KEPT = auto()
    KEPT_START = auto()
    BLEW_UP = auto()
    INTERRUPTED = auto()
    TOO_FEW_TO_VALIDATE = auto()
    NOT_VALIDATED = auto()
    LEARNT_NOTHING = auto()
    OVERFITS_LATER = auto()
    OVERFITS = auto()
    BEATS_LINEAR = auto()
    LIKE_LINEAR = auto()
    WORSE_THAN_LINEAR = auto()


class Predicted(Enum):
    COUNT = auto()
    EMPTY_CELLS = auto()
    OVERFLOWS = auto()
