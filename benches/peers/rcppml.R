# Times RcppML's default NMF on the arrays in a directory.
# Prints the seconds, and writes W and the transpose of H beside the input.

suppressMessages(library(Matrix))
source("exchange.R")

# RcppML takes samples as columns, which is the same memory as our rows.
values <- read("values.f64")
xt <- if (file.exists(path("offsets.i32"))) {
  new("dgCMatrix", i = read("indices.i32", "integer", 4), p = read("offsets.i32", "integer", 4),
      x = values, Dim = sizes[2:1])
} else {
  matrix(values, sizes[2], sizes[1])
}

RcppML::setRcppMLthreads(as.integer(Sys.getenv("OMP_NUM_THREADS")))
model <- timed(function() RcppML::nmf(xt, sizes[3], verbose = FALSE, seed = 1))
write_array("w", t(model$d * model$h))
write_array("ht", model$w)
