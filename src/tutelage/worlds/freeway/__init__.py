"""The freeway of Shapiro, Langley and Shachter (2001), as a compiled world."""
