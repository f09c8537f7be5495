"""python network.py TRAINING.csv NEW.csv: scikit-learn's network. Prints its RMSE on NEW."""

import sys

import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

training, new = map(pd.read_csv, sys.argv[1:])
network = make_pipeline(
    StandardScaler(), MLPRegressor(hidden_layer_sizes=(64, 64), early_stopping=True, random_state=0)
)
model = TransformedTargetRegressor(network, transformer=StandardScaler())
model.fit(training.drop(columns="y"), training["y"])
print(root_mean_squared_error(new["y"], model.predict(new.drop(columns="y"))))
