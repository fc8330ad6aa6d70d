"""The network baselines. Each reads crops of about a word or a letter, and a document is the average of its crops."""
