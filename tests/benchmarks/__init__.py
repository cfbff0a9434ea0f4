"""Benchmarks that drive installed servers over MCP stdio. See docs/benchmarks.md."""
