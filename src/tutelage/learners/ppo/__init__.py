"""Proximal policy optimisation (Schulman and others, 2017), with advice in its logits."""
