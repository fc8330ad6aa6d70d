"""POSM: windows of pen points, their masking, and the networks that read them."""
