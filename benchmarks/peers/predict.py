"""predict.py FIT FILE [solve]: a saved decay on new rows, or its inverse, worked out by hand.

The band is by the delta method. It writes CSV, and then the mean of the new column.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtrit

fit, data = json.loads(Path(sys.argv[1]).read_text("utf-8")), pd.read_csv(sys.argv[2])
(a, tau, c), is_inverse = fit["solution"].values(), len(sys.argv) > 3
t = -tau * np.log((data.y - c) / a) if is_inverse else data.t
shape = np.exp(-t / tau)
slopes = np.column_stack([shape, a * t * shape / tau**2, np.ones(len(t))])
error = np.linalg.norm(slopes @ [*fit["covariance_root"].values()], axis=1)
if is_inverse:
    error = np.hypot(error, fit["scatter"]) * tau / (a * shape)
value, half = t if is_inverse else a * shape + c, stdtrit(fit["degrees_of_freedom"], 0.975) * error
data.assign(value=value, lower=value - half, upper=value + half).to_csv(sys.stdout, index=False)
print(value.mean())
