"""A recipe turns a config and its inputs into what is trained, and on what. The registry of methods names them."""
