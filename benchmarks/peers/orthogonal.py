"""orthogonal.py FILE: a decay with errors in both columns, by ODRPACK, from good start values."""

import sys

import numpy as np
import pandas as pd
from odrpack import odr_fit

data = pd.read_csv(sys.argv[1])
fit = odr_fit(
    lambda t, p: p[0] * np.exp(-t / p[1]) + p[2],
    data.t.to_numpy(),
    data.y.to_numpy(),
    [4, 2, 0.8],
    weight_x=0.05**-2,
    weight_y=0.1**-2,
)
print(fit.beta, fit.sd_beta, fit.sum_square)
