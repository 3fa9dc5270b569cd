"""Episodes for a person to watch, and what can be read from their recorded states."""
