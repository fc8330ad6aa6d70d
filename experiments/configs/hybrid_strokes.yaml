# A baseline: a BLSTM on random runs of pen movement, after Zhang and others (2017)
# Its full size: model.units=800 model.shift=10
experiment: hybrid_strokes
data:
  batch_size: 128
optimizer:
  learning_rate: 0.01
  weight_decay: 0.01
trainer:
  max_steps: 20000
  gradient_clip_val: 1.0
