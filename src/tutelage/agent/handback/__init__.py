"""Handing advice back: rules fitted to what a trained agent does."""
