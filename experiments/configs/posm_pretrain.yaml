# POSM's pretraining: redraw masked windows of pen points
experiment: posm_pretrain
model:
  encoder: full.x.y
optimizer:
  learning_rate: 0.004
  weight_decay: 0.02
trainer:
  max_steps: 24000
  gradient_clip_val: 0.05
