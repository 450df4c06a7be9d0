"""Utterances of videos, with words, audio and visual features, and their readers."""
