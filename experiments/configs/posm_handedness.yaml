# The writer's hand: POSM's best classifier for it (Table 5)
experiment: posm_handedness
task: handedness
data:
  batch_size: 32
  s_test: 64
model:
  classifier: Inc20.agg20.FC_1
  n_layers: 1
  trainable: none
optimizer:
  learning_rate: 0.001
  weight_decay: 0.05
trainer:
  max_steps: 1500
  gradient_clip_val: 1.0
