# Times the JADE package on the arrays in a directory, at unmix's stop rule.
# Prints the seconds, and writes the unmixing matrix beside the input.

source("exchange.R")
library(JADE)
x <- read_dense()
fit <- timed(function() JADE(x, n.comp = sizes[3], eps = 1e-8, maxiter = 500))
write_array("unmixing", fit$W)
