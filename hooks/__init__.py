"""Data: each client's hook events and payload fields, and the texts that hooks inject."""
