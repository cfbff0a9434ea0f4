"""Finding notes: terms, the three channels, ranking, and the indexes that follow the files."""
