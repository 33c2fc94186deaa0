# Rscript regression.R JOB FILE FORMULA: prints the CPU seconds of one job, its data already loaded.
arguments <- commandArgs(TRUE)
sales <- read.csv(arguments[2], stringsAsFactors = TRUE)
formula <- as.formula(arguments[3])
suppressMessages(library(if (arguments[1] == "lavaan") "lavaan" else "mgcv", character.only = TRUE))
job <- switch(arguments[1],
  lm = function() summary(lm(formula, sales)),
  step = function() step(do.call(lm, list(formula, quote(sales))), direction = "both", trace = 0),
  gam = function() gam(formula, data = sales),
  bam = function() bam(formula, data = sales, discrete = TRUE),
  lavaan = function() sem(arguments[3], sales, missing = "ml", fixed.x = FALSE)
)
seconds <- function(repeats) sum(system.time(for (i in seq_len(repeats)) job())[1:2]) / repeats
first <- seconds(1)
cat(if (first > 3) first else min(first, seconds(ceiling(0.3 / (first + 0.002)))), "\n")
