# GR-RNN: a residual GRU reads the rows of a crop
experiment: gr_rnn
data:
  batch_size: 32
trainer:
  max_steps: 20000
  val_check_interval: 2000
