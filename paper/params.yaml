# real: the papers' datasets and schedules, into paper/real.
# stand-in: a tiny synthetic dataset and one epoch, into paper/stand-in, to try the pipeline.
edition: real
