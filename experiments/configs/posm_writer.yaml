# Who wrote it: POSM's best writer classifier (Table 3), with a wider head
# The paper's own setting: model.head_width=null model.trainable=second model.voting=probability
experiment: posm_writer
task: writer
data:
  s_test: 4
model:
  classifier: Exc.full16.FC
  n_layers: 2
  trainable: all
  head_width: 2048
  voting: log_probability
optimizer:
  learning_rate: 0.002
  weight_decay: 0.05
trainer:
  max_steps: 24000
  gradient_clip_val: 1.0
