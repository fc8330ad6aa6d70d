# SherlockNet's pretraining: tell pages apart by patches of their ink, with no labels
experiment: sherlock_pretrain
data:
  batch_size: 64
augment:
  pen: 0.5
optimizer:
  learning_rate: 0.003
  weight_decay: 0.05
run:
  checkpoint_every: 200
  figures_every: 500
trainer:
  max_steps: 1500
  log_every_n_steps: 20
