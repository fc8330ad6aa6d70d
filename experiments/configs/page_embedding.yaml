# Our best for pages: a network on crops of ink, joined with the training-free features
experiment: page_embedding
data:
  batch_size: 96
optimizer:
  learning_rate: 0.005
  weight_decay: 0.1
evaluation:
  stress_documents: 300
run:
  checkpoint_every: 500
trainer:
  max_steps: 5000
