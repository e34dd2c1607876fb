# The usual power loop: simulate a study, fit a binomial mixed model, count. Usage: Rscript power.R PEOPLE TRIALS RUNS
suppressMessages(library(lme4))
size <- as.integer(commandArgs(TRUE))
person <- rep(seq_len(size[1]), each = size[2])
treated <- person %% 2
began <- sum(proc.time()[1:2])
p <- replicate(size[3], {
  y <- rbinom(length(person), 1, plogis(0.4 * treated + rnorm(size[1], 0, 0.9)[person]))
  counts <- data.frame(k = tapply(y, person, sum), treated = seq_len(size[1]) %% 2, person = seq_len(size[1]))
  summary(glmer(cbind(k, size[2] - k) ~ treated + (1 | person), counts, binomial))$coefficients[2, 4]
})
cat(sum(proc.time()[1:2]) - began)
