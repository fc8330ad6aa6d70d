"""Work on images that any method may use: ink, lines, scale, damage and local features."""
