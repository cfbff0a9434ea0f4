"""The vault's folder: layout, project identity, locked atomic writes, versions, journal, git."""
