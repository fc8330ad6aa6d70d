# After SURDS: redrawing by attention, then triplets
experiment: surds
data:
  batch_size: 64
  crops_per_writer: 2
trainer:
  max_steps: 8000
  val_check_interval: 2000
