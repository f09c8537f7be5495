"""Small public data sets, as they come with R."""

# Marske (1967), in Bates and Watts, Nonlinear Regression Analysis and Its Applications.
BOD = {"Time": [1, 2, 3, 4, 5, 7], "demand": [8.3, 10.3, 19.0, 16.0, 15.6, 19.8]}
# Finney (1971), Probit Analysis: rotenone on aphids, with its control.
APHIDS = {
    "dose": [10.2, 7.7, 5.1, 3.8, 2.6, 0],
    "total": [50, 49, 46, 48, 50, 49],
    "affected": [44, 42, 24, 16, 6, 0],
}
# Proschan (1963): hours between failures of an aircraft's air conditioning.
FAILURES = {"hours": [3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487]}
# Pearson's (1901) points with York's (1966) weights.
YORK = {
    "x": [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4],
    "y": [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5],
    "sx": [w**-0.5 for w in (1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1)],
    "sy": [w**-0.5 for w in (1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500)],
}
# Dobson (1990), An Introduction to Generalized Linear Models: a trial's counts by outcome.
TRIAL = {
    "second": [0, 1, 0] * 3,
    "third": [0, 0, 1] * 3,
    "counts": [18, 17, 15, 20, 10, 20, 25, 13, 12],
}
# Brownlee (1965), Statistical Theory and Methodology: ammonia lost by a plant.
STACK_LOSS = {
    "air": [80, 80, 75, 62, 62, 62, 62, 62, 58, 58, 58, 58, 58, 58, 50, 50, 50, 50, 50, 56, 70],
    "water": [27, 27, 25, 24, 22, 23, 24, 24, 23, 18, 18, 17, 18, 19, 18, 18, 19, 19, 20, 20, 20],
    "acid": [89, 88, 90, 87, 87, 87, 93, 93, 87, 80, 89, 88, 82, 93, 89, 86, 72, 79, 80, 82, 91],
    "lost": [42, 37, 37, 28, 18, 18, 19, 20, 15, 14, 14, 13, 11, 12, 8, 7, 8, 8, 9, 15, 15],
}
