"""Fused kernels for the ReLU BLSTM, which no library offers."""
