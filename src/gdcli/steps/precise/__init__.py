"""Descent in high precision, which takes kinks, edges and bounds as constraints."""
