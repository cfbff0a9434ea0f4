# The vault is on the user's machine, so the server is only ever started there.
startCommand:
  type: stdio
  configSchema:
    type: object
    properties:
      vault:
        type: string
        description: The vault's folder, instead of ~/.recall-vault
  commandFunction: |-
    (config) => ({
      command: "uvx",
      args: ["recall-vault==0.1.0", "serve"],
      env: config.vault ? { RECALL_VAULT_DIR: config.vault } : {},
    })
