"""Every loss by name. A new loss is one class and one row."""

from gdcli.losses.binomial import Binomial, QuasiBinomial
from gdcli.losses.huber import Huber
from gdcli.losses.loss import Loss
from gdcli.losses.poisson import Poisson, QuasiPoisson
from gdcli.losses.squared import SQUARED

LOSSES: dict[str, Loss] = {
    "squared": SQUARED,
    "huber": Huber(),
    "binomial": Binomial(),
    "poisson": Poisson(),
    "quasibinomial": QuasiBinomial(),
    "quasipoisson": QuasiPoisson(),
}
