# Deep-HWI: a ResNet-18 with the thickness of the strokes
experiment: deep_hwi
data:
  batch_size: 64
trainer:
  max_steps: 10000
  val_check_interval: 2000
