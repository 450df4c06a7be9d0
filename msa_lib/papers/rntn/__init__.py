"""Socher et al. (2013), Recursive Deep Models for Semantic Compositionality Over a Sentiment Treebank."""
