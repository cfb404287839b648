# What the R peers share. Each is run as SCRIPT Directory ROWS COLS RANK [OPTIONS].

args <- commandArgs(trailingOnly = TRUE)
sizes <- as.integer(args[2:4])
flags <- args[-(1:4)]
path <- function(name) file.path(args[1], name)
read <- function(name, type = "double", size = 8) {
  readBin(path(name), type, file.size(path(name)) / size, size)
}
read_dense <- function() matrix(read("values.f64"), sizes[1], sizes[2], byrow = TRUE)

# Matrices are written row after row.
write_array <- function(name, values) writeBin(as.double(t(values)), path(paste0(name, ".f64")))

# Prints the seconds that `job` takes, and returns its result. A short job is repeated.
timed <- function(job) {
  times <- c()
  while (sum(times) < 0.3) {
    began <- Sys.time()
    result <- job()
    times <- c(times, as.numeric(Sys.time() - began, units = "secs"))
  }
  cat(median(times))
  result
}
