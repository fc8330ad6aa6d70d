# The writer's gender: POSM's best classifier for it (Table 4)
experiment: posm_gender
task: gender
data:
  batch_size: 32
  s_test: 64
model:
  classifier: Inc20.full20.FC
  n_layers: 2
  trainable: second
optimizer:
  learning_rate: 0.001
  weight_decay: 0.05
trainer:
  max_steps: 1500
  gradient_clip_val: 1.0
