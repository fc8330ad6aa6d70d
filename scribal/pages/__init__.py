"""SherlockNet: from a scan to ink, from ink to patches, and the networks that read them."""
