"""Data: where each client keeps its configuration, the skill, and the slash commands."""
