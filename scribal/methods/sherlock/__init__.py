"""SherlockNet: the energy operator, adaptive matching, and the networks that read patches of ink."""
