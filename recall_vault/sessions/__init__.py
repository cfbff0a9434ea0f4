"""Conversations, from a client's transcript to a summary. What passes between the steps is a `turns.Turn`.

1. `transcript` reads a client's file, with a function of `formats` for each record.
2. `capture` appends the new turns to the `log`, and keeps its place in the conversation's `marks`.
3. `summary` makes a memory's text from the log.
"""
