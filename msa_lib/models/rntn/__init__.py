"""Socher et al. (2013): recursive networks and their baselines."""
