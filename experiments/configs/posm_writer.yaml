# Who wrote it: POSM's best writer classifier (Table 3)
experiment: posm_writer
recipe: posm_finetune
task: writer
model:
  classifier: Exc.full16.FC
  n_layers: 2
  trainable: second
  voting: log_probability
optimizer:
  learning_rate: 0.004
  weight_decay: 0.05
trainer:
  max_steps: 60000
  gradient_clip_val: 1.0
