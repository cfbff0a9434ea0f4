"""Sync. Git stores and transports; merging and writing files happen here. `session.py` is the way in."""
