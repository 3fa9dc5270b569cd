"""Experiments over many seeds: running them, their statistics and their plots."""
