"""Icarus text to a checked, compiled plan. `plan.compile_plan` is the way in."""
