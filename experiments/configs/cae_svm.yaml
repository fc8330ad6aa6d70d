# After CAE-SVM: an autoencoder's codes go to RBF SVMs
experiment: cae_svm
data:
  batch_size: 64
trainer:
  max_steps: 8000
  val_check_interval: 2000
