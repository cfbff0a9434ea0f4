"""Other people's files, read into notes."""
