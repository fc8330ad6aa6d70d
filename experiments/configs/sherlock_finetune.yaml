# Who wrote it: a linear layer on SherlockNet's frozen backbone
experiment: sherlock_finetune
optimizer:
  learning_rate: 0.0005
trainer:
  max_steps: 100
  log_every_n_steps: 10
