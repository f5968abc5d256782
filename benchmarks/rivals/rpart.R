# Times rpart on a CSV: growing, ten folds and pruning, with the work that we do not do turned off.
library(rpart)
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
control <- rpart.control(cp = 0, minsplit = 10, minbucket = 5, xval = 10, maxcompete = 0, maxsurrogate = 0)
once <- function() system.time({
  tree <- rpart(y ~ ., table, control = control)
  prune(tree, cp = tree$cptable[which.min(tree$cptable[, "xerror"]), "CP"])
})[["elapsed"]]
cat(min(replicate(3, once())), "\n")
