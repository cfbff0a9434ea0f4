name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  publish:
    needs: test
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - name: Check that the tag is the version
        run: test "recall-vault ${GITHUB_REF_NAME#v}" = "$(uv run recall-vault --version)"
      - name: Name the repository's owner in the registry entry
        run: sed -i "s/io.github.OWNER/io.github.$GITHUB_REPOSITORY_OWNER/" packaging/server.json README.md
      - run: uv build
      - run: uv publish --trusted-publishing always
      - name: Pack the bundle that Smithery and Claude Desktop take
        run: |
          mkdir bundle
          git archive HEAD pyproject.toml README.md LICENSE recall_vault hooks installers | tar -x -C bundle
          cp packaging/manifest.json bundle/
          npx --yes @anthropic-ai/mcpb@2 pack bundle dist/recall-vault.mcpb
      - run: gh release create "$GITHUB_REF_NAME" dist/*.whl dist/*.tar.gz dist/*.mcpb --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
      - name: List it in the MCP registry
        working-directory: packaging
        run: |
          gh release download --repo modelcontextprotocol/registry --pattern 'mcp-publisher_linux_amd64.tar.gz' --output - | tar -xz mcp-publisher
          ./mcp-publisher login github-oidc
          ./mcp-publisher publish
        env:
          GH_TOKEN: ${{ github.token }}
