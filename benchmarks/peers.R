# Forecasts by iNEXT and preseqR. Each line of standard input is: 1 for units or 0 for individuals, how
# many there are, how many more, then the counts. Each line of output is: iNEXT's new features and
# the ends of its 90% band (for units only), and preseqR's.
suppressMessages({library(iNEXT); library(preseqR)})
set.seed(0)

chao_forecast <- function(n, size, counts, with_band) {
  # The bootstrap takes minutes on a large pilot, so only small ones get it.
  pool <- length(counts) + sum(counts == 1)^2 / (2 * max(sum(counts == 2), 1))
  replicates <- if (with_band && n * pool < 1e6) 20 else 0
  chao <- suppressWarnings(iNEXT:::iNEXT.Sam(c(n, counts), t = size, q = 0, se = replicates > 0,
                                             nboot = replicates, conf = 0.9, unconditional_var = FALSE))
  chao <- chao$size_based[chao$size_based$t == size, ]
  c(chao$qD, if (replicates > 0) c(chao$qD.LCL, chao$qD.UCL) else c(NaN, NaN))
}

lines <- readLines(file("stdin"))
for (at in seq_along(lines)) {
  values <- as.numeric(strsplit(lines[at], " ")[[1]])
  n <- values[2]; size <- n + values[3]; counts <- values[-(1:3)]
  chao <- if (values[1] == 1) chao_forecast(n, size, counts, at %% 3 == 1) else rep(NaN, 3)
  spectrum <- table(counts)
  rational <- tryCatch(
    suppressWarnings(ds.rSAC(cbind(as.numeric(names(spectrum)), as.numeric(spectrum)))(size / n)),
    error = function(e) NaN)
  found <- pmax(c(chao, rational) - length(counts), 0)
  cat(ifelse(is.na(found), "nan", found), "\n")
}
