"""What became of each rule: the trials behind a verdict, and the report that states it."""
