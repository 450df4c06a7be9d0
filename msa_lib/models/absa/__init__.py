"""Dai et al. (2021): aspect sentiment with RoBERTa, induced trees and three tree models."""
