# Forecasts by iNEXT and preseqR. Each line of standard input is: units, more units, then the counts.
# Each line of output is: iNEXT's new features, the ends of its 90% band, and preseqR's.
suppressMessages({library(iNEXT); library(preseqR)})
set.seed(0)
lines <- readLines(file("stdin"))
for (at in seq_along(lines)) {
  values <- as.numeric(strsplit(lines[at], " ")[[1]])
  n <- values[1]; size <- n + values[2]; counts <- values[-(1:2)]
  # The bootstrap takes minutes on a large pilot, so only every third small one gets it.
  pool <- length(counts) + sum(counts == 1)^2 / (2 * max(sum(counts == 2), 1))
  replicates <- if (at %% 3 == 1 && n * pool < 1e6) 20 else 0
  chao <- suppressWarnings(iNEXT:::iNEXT.Sam(c(n, counts), t = size, q = 0, se = replicates > 0,
                                             nboot = replicates, conf = 0.9, unconditional_var = FALSE))
  chao <- chao$size_based[chao$size_based$t == size, ]
  band <- if (replicates > 0) c(chao$qD.LCL, chao$qD.UCL) else c(NaN, NaN)
  spectrum <- table(counts)
  rational <- tryCatch(
    suppressWarnings(ds.rSAC(cbind(as.numeric(names(spectrum)), as.numeric(spectrum)))(size / n)),
    error = function(e) NaN)
  found <- pmax(c(chao$qD, band, rational) - length(counts), 0)
  cat(ifelse(is.na(found), "nan", found), "\n")
}
