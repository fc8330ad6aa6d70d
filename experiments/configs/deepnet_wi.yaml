# After DeepNet-WI: VGG-16 on crops
experiment: deepnet_wi
data:
  batch_size: 64
trainer:
  max_steps: 12000
  val_check_interval: 2000
