"""python network_torch.py TRAINING.csv NEW.csv: the same in PyTorch. Prints its RMSE on NEW.

It slices tensors, which is much faster than a DataLoader, and waits only 3 epochs for a gain.
"""

import copy
import math
import sys

import pandas as pd
import torch
from torch import nn

torch.manual_seed(0)
training, new = map(pd.read_csv, sys.argv[1:])
mean, scale = training.mean(), training.std()
rows, new = (torch.tensor(((t - mean) / scale).values).float() for t in (training, new))
held, rows = rows[: len(rows) // 10], rows[len(rows) // 10 :]
width = rows.shape[1] - 1
model = nn.Sequential(
    nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)
)
adam = torch.optim.Adam(model.parameters())


def loss(part):
    return nn.functional.mse_loss(model(part[:, :-1]), part[:, -1:])


lowest, waited = math.inf, 0
while waited < 3:
    for batch in rows[torch.randperm(len(rows))].split(256):
        adam.zero_grad()
        loss(batch).backward()
        adam.step()
    with torch.no_grad():
        score = loss(held).item()
    waited += 1
    if score < lowest:
        lowest, waited, best = score, 0, copy.deepcopy(model.state_dict())
model.load_state_dict(best)
print(scale["y"] * math.sqrt(loss(new).item()))
