"""The streams of each fusion and their default weights, chosen on `val` of IAM-OnDB, IAM, KHATT and CEDAR."""

PEN_STREAMS = {"crops": 1.0, "local": 1.5, "direction": 0.5}
PAGE_STREAMS = {"crops": 1.0, "local": 1.0, "rootsift": 1.3, "scaled_rootsift": 1.4}
