# A W&B sweep over pen_embedding. Put your corpus in data.path, then: wandb sweep experiments/sweep.yaml
# `wandb agent` uploads each run's metrics and config. Settings are chosen on val, so test is left unscored.
method: bayes
metric:
  name: val/file/top1
  goal: maximize
parameters:
  optimizer.learning_rate:
    distribution: log_uniform_values
    min: 0.001
    max: 0.02
  model.margin:
    values: [0.0, 0.1, 0.2]
  data.augment:
    values: [0.5, 1.0, 1.5, 2.0]
  data.path:
    value: null  # synthetic writers
command:
  - ${env}
  - ${interpreter}
  - -m
  - experiments.run
  - pen_embedding
  - evaluation.splits=[val]
  - evaluation.stress_documents=0
  - ${args}
