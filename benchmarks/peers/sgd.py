"""sgd.py FILE: a linear fit by pandas and scikit-learn's SGDRegressor, on scaled columns."""

import sys

import pandas as pd
from sklearn.linear_model import SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

data = pd.read_csv(sys.argv[1])
y = data.pop("y")
model = make_pipeline(StandardScaler(), SGDRegressor(random_state=0)).fit(data, y)
print(((model.predict(data) - y) ** 2).sum())
