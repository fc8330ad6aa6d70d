"""The names that SherlockNet's parts go by in configs and bundles."""

BACKBONES = ("conv4", "resnet50", "vit", "swin")
OBJECTIVES = ("sherlock", "simclr", "byol", "barlow_twins", "moco")
POOLINGS = ("mean", "vlad")
