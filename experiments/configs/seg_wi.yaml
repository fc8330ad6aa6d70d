# After SEG-WI: a writer at each cell, and the surest cells vote
experiment: seg_wi
data:
  batch_size: 64
trainer:
  max_steps: 12000
  val_check_interval: 2000
