"""The experiments of Shapiro, Langley and Shachter (2001), on the freeway."""
