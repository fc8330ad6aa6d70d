# DeepWriterID: path signatures of letter-sized pieces
experiment: deepwriterid
data:
  batch_size: 64
trainer:
  max_steps: 20000
  val_check_interval: 2000
