"""Pham et al. (2019): a representation learnt by translating between modalities."""
