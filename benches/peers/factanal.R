# Times R's own factor analysis, unrotated, on the arrays in a directory.
# Prints the seconds, and writes the loadings and the uniquenesses beside the input.

source("exchange.R")
x <- read_dense()
fit <- timed(function() factanal(x, sizes[3], rotation = "none"))
write_array("loadings", unclass(fit$loadings))
write_array("uniquenesses", fit$uniquenesses)
