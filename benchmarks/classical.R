# iNEXT and vegan on one sample of individuals. Standard input has its spectrum: r, then how many
# features had r individuals. With "time", print the seconds that iNEXT takes with its defaults.
# Otherwise print one line of estimates for each kind that benchmarks/classical.py compares.
suppressMessages({library(iNEXT); library(vegan)})
spectrum <- read.table(file("stdin"))
x <- as.numeric(rep(spectrum[[1]], spectrum[[2]]))
if (identical(commandArgs(TRUE), "time")) {
  cat(system.time(iNEXT(x, q = c(0, 1, 2), datatype = "abundance"))[["elapsed"]], "\n")
} else {
  show <- function(values) cat(sprintf("%.15g", values), "\n")
  sizes <- c(2, floor(sum(x) / 3), sum(x), 2 * sum(x))
  limits <- iNEXT:::Diversity_profile(x, 0:2)
  show(c(limits[1], suppressWarnings(estimateR(x))[c("S.chao1", "S.ACE")]))
  show(iNEXT:::TD.m.est(x, sizes, 0:2))
  show(iNEXT:::Chat.Ind(x, sizes))
  show(iNEXT:::invChat.Ind(x, 0:2, iNEXT:::Chat.Ind(x, c(sum(x) / 2, sum(x) * 1.5)))$qD)
  show(limits)
  show(c(rarefy(x, sizes[1:2]), exp(diversity(x)), diversity(x, "invsimpson")))
}
