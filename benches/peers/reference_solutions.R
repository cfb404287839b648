# Writes R's solutions for the input in a directory, to check ours against. With one option, the input
# is a matrix and that is its n. Each iteration is run further than R's default, so that what is
# compared is the optimum and not the stop rule.

source("exchange.R")
suppressMessages({
  library(psych)
  library(GPArotation)
})
k <- sizes[3]
x <- read_dense()
x[is.nan(x)] <- NA
colnames(x) <- paste0("v", seq_len(sizes[2]))
n <- if (length(flags)) as.integer(flags[1]) else sum(complete.cases(x))
r <- if (length(flags)) cov2cor(x) else cor(x, use = "complete.obs")
rownames(r) <- colnames(r)

tight <- list(opt = list(factr = 10))
ml <- factanal(covmat = r, factors = k, n.obs = n, rotation = "none", control = tight)
a <- unclass(ml$loadings)
write_array("uniquenesses", ml$uniquenesses)
write_array("unrotated", a)

set.seed(1)
rotate <- function(name, method, ...) {
  rotated <- method(a, eps = 1e-7, maxit = 1e5, randomStarts = 30, ...)
  write_array(name, unclass(rotated$loadings))
  write_array(paste0(name, "_phi"), if (is.null(rotated$Phi)) diag(k) else rotated$Phi)
  unclass(rotated$loadings)
}
simple <- rotate("varimax", Varimax, normalize = TRUE)
invisible({
  rotate("plain_varimax", Varimax)
  rotate("quartimax", quartimax)
  rotate("oblimin", oblimin)
  rotate("kaiser_oblimin", oblimin, normalize = TRUE)
  rotate("geomin", geominQ)
})
oblique <- stats::promax(simple)
write_array("promax", unclass(oblique$loadings))
write_array("promax_phi", solve(crossprod(oblique$rotmat)))

extract <- function(method, ...) fa(r, k, n.obs = n, fm = method, rotate = "none", ...)
summary <- extract("ml")
write_array("indices", c(ml$STATISTIC, ml$dof, ml$PVAL, summary$RMSEA[1:3], summary$TLI, summary$rms))
write_array("adequacy", c(KMO(r)$MSA, cortest.bartlett(r, n)$chisq, KMO(r)$MSAi))
write_array("minres", extract("minres")$uniquenesses)
write_array("pa", extract("pa", min.err = 1e-9, max.iter = 1e5)$uniquenesses)

if (!length(flags)) {
  complete <- x[complete.cases(x), ]
  for (kind in c("regression", "Bartlett")) {
    write_array(kind, factanal(complete, k, rotation = "none", scores = kind, control = tight)$scores)
  }
}
if (anyNA(x)) {
  write_array("pairwise", cor(x, use = "pairwise"))
  fit <- lavaan::efa(as.data.frame(x), nfactors = k, missing = "ml", output = "lavaan")
  write_array("fiml", diag(lavaan::lavInspect(fit, "std")$theta))
  measures <- c("logl", "chisq", "rmsea", "rmsea.ci.lower", "rmsea.ci.upper", "tli", "aic", "bic")
  write_array("fiml_indices", lavaan::fitMeasures(fit, measures))
}
cat("\n0\n")
