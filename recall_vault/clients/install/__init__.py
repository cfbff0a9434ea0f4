"""Wiring the IDEs: one engine that reads `installers/` and merges its entries into each client's files."""
