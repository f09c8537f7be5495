"""Stochastic approximation: descent on a function that can only be measured, with noise."""
