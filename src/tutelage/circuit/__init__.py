"""Checked rules to arrays, and the kernels that read them."""
