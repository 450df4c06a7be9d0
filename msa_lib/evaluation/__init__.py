"""Metrics, intervals, verdicts and records."""
