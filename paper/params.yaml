# real: the papers' datasets, into paper/real.
# stand-in: a tiny synthetic dataset and one epoch, into paper/stand-in, to try the pipeline.
edition: real

# paper: the papers' own epochs and seeds, for a GPU.
# short: what two cores can afford, as cells.yaml gives it. It never replaces a longer result.
schedule: paper

# A folder of TUT 2016 as ready-made log-mels (see docs/datasets.md), in place of its download.
log_mels: null

# A finished cell whose training code has changed since: redo it, or keep it and mark it.
earlier_code: redo
