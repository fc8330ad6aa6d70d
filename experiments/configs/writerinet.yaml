# After WriterINet: a perceptron on frozen ImageNet features
experiment: writerinet
data:
  batch_size: 128
optimizer:
  learning_rate: 0.002
trainer:
  max_steps: 10000
  val_check_interval: 2000
