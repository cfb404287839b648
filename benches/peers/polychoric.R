# Times psych's polychoric correlations of the items in a directory, and writes them beside the input.

source("exchange.R")
x <- read_dense()
x[is.nan(x)] <- NA
options(mc.cores = as.integer(Sys.getenv("OMP_NUM_THREADS")))
suppressMessages(library(psych))
fit <- timed(function() polychoric(x, progress = FALSE))
write_array("correlations", fit$rho)
write_array("thresholds", as.matrix(fit$tau))
