"""The names that SherlockNet's parts go by in configs and bundles."""

TIMM_BACKBONES = {
    "resnet50": "resnet50.a1_in1k",
    "vit": "vit_small_patch16_224",
    "swin": "swin_tiny_patch4_window7_224",
}
BACKBONES = ("conv4", *TIMM_BACKBONES)
OBJECTIVES = ("sherlock", "simclr", "byol", "barlow_twins", "moco")
POOLINGS = ("mean", "vlad")
