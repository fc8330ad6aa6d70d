# FragNet: each fragment of a crop is classified
experiment: fragnet
data:
  batch_size: 48
trainer:
  max_steps: 10000
  val_check_interval: 2000
