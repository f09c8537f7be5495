"""Predictions and their derivatives, on a block of rows."""
