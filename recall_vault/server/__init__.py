"""The MCP server: parse, call `Vault`, reply."""
