# SWIS: decorrelation of patches' features, then fine-tuning
experiment: swis
data:
  batch_size: 48
trainer:
  max_steps: 10000
  val_check_interval: 2000
