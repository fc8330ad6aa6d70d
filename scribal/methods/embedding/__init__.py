"""`pen_embedding` and `page_embedding`: a network on crops, fused with hand-crafted features."""
