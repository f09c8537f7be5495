"""logistic.py FILE: logistic regression by pandas and scikit-learn's Newton solver.

The columns are scaled first, since in mixed units the solver finds its Hessian singular.
"""

import sys

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

data = pd.read_csv(sys.argv[1])
y, scaler = data.pop("y"), StandardScaler()
model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-8)
weights = model.fit(scaler.fit_transform(data), y).coef_[0] / scaler.scale_
print(model.intercept_[0] - weights @ scaler.mean_, *weights)
