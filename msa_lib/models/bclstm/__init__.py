"""Poria et al. (2017): utterances one by one, then in the context of their video."""
