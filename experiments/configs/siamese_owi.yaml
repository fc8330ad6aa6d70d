# After Siamese-OWI: triplets of SIFT patches, sparse PCA and linear SVMs
experiment: siamese_owi
data:
  batch_size: 128
  crops_per_writer: 2
trainer:
  max_steps: 12000
  val_check_interval: 2000
