"""The run folder: checkpoint, advice history and episode log. It holds data only."""
