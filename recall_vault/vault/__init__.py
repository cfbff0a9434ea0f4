"""Every operation, once: `api.Vault` is a thin class over one module per topic."""
