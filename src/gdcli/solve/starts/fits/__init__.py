"""Start values for a fit, from its formula and its rows, and the twins of the fit that is found."""
