"""Tuning by stochastic approximation: spsa, kw, sf, and Robbins–Monro for a target."""
