# Our best for pen files: a network on short crops, joined with the training-free features
experiment: pen_embedding
data:
  batch_size: 96
  augment: 1.5
optimizer:
  learning_rate: 0.005
  weight_decay: 0.1
evaluation:
  stress_documents: 300
trainer:
  max_steps: 8000
