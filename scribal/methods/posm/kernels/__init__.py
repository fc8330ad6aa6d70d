"""Fused BLSTM kernels. No library offers the ReLU cell."""
