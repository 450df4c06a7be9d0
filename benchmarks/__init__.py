"""Timings, and the plain references that they and the tests compare with."""
