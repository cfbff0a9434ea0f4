"""Conversations: transcript readers, the session log, the summariser."""
