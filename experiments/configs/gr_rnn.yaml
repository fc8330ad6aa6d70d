# GR-RNN: a residual GRU reads the strips of a crop
experiment: gr_rnn
data:
  batch_size: 64
trainer:
  max_steps: 12000
  val_check_interval: 2000
