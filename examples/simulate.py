"""A stand-in for a noisy simulation, at its best where kp = 3 and ki = 0.8."""

import argparse
import random

parser = argparse.ArgumentParser()
parser.add_argument("--kp", type=float, required=True)
parser.add_argument("--ki", type=float, required=True)
gains = parser.parse_args()
print(1 + (gains.kp - 3) ** 2 + 20 * (gains.ki - 0.8) ** 2 + random.gauss(0, 0.2))
