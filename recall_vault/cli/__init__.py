"""The command line: parse, call `Vault`, print."""
