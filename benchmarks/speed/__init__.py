"""How fast Tutelage is beside its peers, and how its costs grow. See docs/speed.md."""
