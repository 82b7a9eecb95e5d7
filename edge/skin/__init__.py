"""Skin colour by the two papers: Bergasa's adaptive Gaussian and Zhang's adaptive thresholds."""
