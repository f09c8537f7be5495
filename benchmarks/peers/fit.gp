# The same fit as fit.py, by gnuplot.
set datafile separator ","
set fit quiet nologfile errorvariables
set print "-"
a = 90; k = 0.012; b = 90; m = 105; s = 22; c = 75; n = 150; u = 20
fit a*exp(-k*x) + b*exp(-((x-m)/s)**2) + c*exp(-((x-n)/u)**2) "peaks1000.csv" using 1:2 via a,k,b,m,s,c,n,u
print FIT_WSSR
