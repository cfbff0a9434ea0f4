"""What install and uninstall do to real files."""

import json
import os
import stat
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from recall_vault.clients.install import changes, jsonc
from recall_vault.clients.install.catalog import client_names, load_clients
from recall_vault.clients.install.documents import ConfigError
from recall_vault.clients.install.launch import Launch
from recall_vault.clients.install.wiring import configured_commands, configured_vault, install, uninstall

LAUNCH = Launch(Path("/opt/bin/recall-vault"))
SPACED = Launch(Path("/opt/Zoë's tools/recall-vault"), Path("/srv/my $vault"))
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs file modes and symbolic links")


def client(machine, name):
    return load_clients(machine, [name])[0]


def write(machine, name, content):
    path = machine.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return jsonc.load(path.read_text(encoding="utf-8-sig"))


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("name", client_names())
def test_install_twice_then_uninstall(machine, files_in, name, platform):
    ide = client(replace(machine, platform=platform), name)
    planned = install(ide, SPACED, dry_run=True)
    assert not list(machine.home.iterdir())

    assert install(ide, SPACED) == planned
    assert not planned.refusals
    assert {Launch.within(command.words) for command in configured_commands(ide)} == {SPACED}
    assert not install(ide, SPACED).changes

    install(ide, LAUNCH)
    assert {Launch.within(command.words) for command in configured_commands(ide)} == {LAUNCH}

    assert not uninstall(ide).refusals
    assert files_in(machine.home) == {}
    assert not list(machine.home.rglob("recall*"))


@pytest.mark.parametrize(
    ("name", "platform", "environment", "expected"),
    [
        (
            "claude-code",
            "linux",
            {},
            [".claude.json", ".claude/settings.json", ".claude/commands/recall/log.md"],
        ),
        ("claude-code", "linux", {"CLAUDE_CONFIG_DIR": "~/c"}, ["c/.claude.json", "c/settings.json"]),
        ("claude-desktop", "darwin", {}, ["Library/Application Support/Claude/claude_desktop_config.json"]),
        ("claude-desktop", "win32", {"APPDATA": "~/R"}, ["R/Claude/claude_desktop_config.json"]),
        ("codex", "linux", {"CODEX_HOME": "~/x"}, ["x/config.toml", "x/hooks.json"]),
        ("codex", "linux", {"CODEX_HOME": ""}, [".codex/config.toml"]),
        ("gemini", "linux", {"GEMINI_CLI_HOME": "~/g"}, ["g/.gemini/settings.json"]),
        (
            "opencode",
            "win32",
            {},
            [".config/opencode/opencode.json", ".config/opencode/plugins/recall-vault.js"],
        ),
        ("trae-cn", "win32", {}, ["AppData/Roaming/Trae CN/User/mcp.json", ".trae-cn/hooks.json"]),
        ("vscode", "linux", {"XDG_CONFIG_HOME": "~/x"}, ["x/Code/User/mcp.json"]),
        ("windsurf", "darwin", {}, [".config/devin/mcp_config.json", ".codeium/windsurf/mcp_config.json"]),
        ("workbuddy", "linux", {}, [".workbuddy/mcp.json"]),
    ],
)
def test_paths(machine, files_in, name, platform, environment, expected):
    install(client(replace(machine, platform=platform, environment=environment), name), LAUNCH)
    assert set(expected) <= set(files_in(machine.home))


def test_the_store_build_of_claude_desktop_gets_its_own_copy(machine, files_in):
    (machine.home / "L/Packages/Claude_abc").mkdir(parents=True)
    ide = client(replace(machine, platform="win32", environment={"LOCALAPPDATA": "~/L"}), "claude-desktop")
    assert ide.is_present
    install(ide, LAUNCH)
    assert list(files_in(machine.home)) == [
        "L/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json"
    ]


@pytest.mark.parametrize(
    ("name", "file", "keys", "expected"),
    [
        ("cursor", ".cursor/hooks.json", ["version"], 1),
        (
            "cursor",
            ".cursor/hooks.json",
            ["hooks", "stop"],
            [{"command": "/opt/bin/recall-vault hook --client cursor", "timeout": 10}],
        ),
        ("vscode", ".config/Code/User/mcp.json", ["servers", "recall-vault", "type"], "stdio"),
        ("gemini", ".gemini/settings.json", ["hooks", "AfterTool", 0, "hooks", 0, "timeout"], 10_000),
        ("codex", ".codex/hooks.json", ["hooks", "SessionEnd", 0, "hooks", 0, "timeout"], 3),
    ],
)
def test_each_client_gets_its_own_layout(machine, name, file, keys, expected):
    install(client(machine, name), LAUNCH)
    value = read(machine.home / file)
    for key in keys:
        value = value[key]
    assert value == expected


def test_windows_commands_suit_each_clients_shell(machine):
    windows, launch = replace(machine, platform="win32"), Launch(Path("C:/Users/A B/recall-vault.exe"))
    lines = {}
    for name in ("claude-code", "cursor", "trae"):
        install(client(windows, name), launch)
        server, hook = configured_commands(client(windows, name))
        lines[name] = hook.line
    assert lines["claude-code"] == "'C:/Users/A B/recall-vault.exe' hook --client claude-code"
    assert lines["cursor"] == "& 'C:/Users/A B/recall-vault.exe' hook --client cursor"
    assert server.words == ["cmd", "/c", "call", "C:/Users/A B/recall-vault.exe", "serve"]


SETTINGS = """\
// My settings
{
    "theme": "深色", /* not "light" */
    "mcpServers": {
        "docs": {"url": "https://example.com//mcp"} // slow
    },
    "hooks": {
        "AfterTool": [
            {"matcher": "write_file", "hooks": [{"type": "command", "command": "format --client gemini"}]},
        ],
        "AfterAgent": [],
    },
}
"""


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_users_settings_survive_to_the_byte(machine, tmp_path, start, line_end):
    original = (start + SETTINGS.replace("\n", line_end)).encode()
    path = write(machine, ".gemini/settings.json", original)
    install(client(machine, "gemini"), LAUNCH)

    merged = path.read_bytes()
    remaining = iter(merged)
    assert all(byte in remaining for byte in original)
    assert merged.count(b"\n") == merged.count(line_end.encode())
    assert list(read(path)["mcpServers"]) == ["docs", "recall-vault"]
    assert len(read(path)["hooks"]["AfterTool"]) == 2
    assert [backup.read_bytes() for backup in (tmp_path / "backups").glob("*/*")] == [original]

    uninstall(client(machine, "gemini"))
    assert path.read_bytes() == original


@pytest.mark.parametrize("original", ["{}", '{"mcpServers":{}}', "// Nothing yet\n", '{"mcpServers": null}'])
def test_a_nearly_empty_file_comes_back_as_it_was(machine, original):
    path = write(machine, ".cursor/mcp.json", original)
    install(client(machine, "cursor"), LAUNCH)
    assert "recall-vault" in read(path)["mcpServers"]
    uninstall(client(machine, "cursor"))
    assert path.read_text(encoding="utf-8") == original


def test_what_the_user_changes_later_survives_both_commands(machine):
    ide = client(machine, "claude-code")
    install(ide, LAUNCH)
    state, settings = read(machine.home / ".claude.json"), read(machine.home / ".claude/settings.json")
    state["mcpServers"]["recall-vault"] |= {"alwaysLoad": False, "env": {"A": "1"}}
    state["numStartups"] = 3
    theirs = {"type": "command", "command": "/opt/bin/recall-vault hook --client claude-code | tee log"}
    settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 99
    settings["hooks"]["Stop"][0]["hooks"].append(theirs)
    settings["hooks"]["Retired"] = settings["hooks"]["SessionEnd"]
    state_path = write(machine, ".claude.json", json.dumps(state))
    settings_path = write(machine, ".claude/settings.json", json.dumps(settings))

    install(ide, SPACED)
    entry, hooks = read(state_path)["mcpServers"]["recall-vault"], read(settings_path)["hooks"]
    assert (entry["alwaysLoad"], entry["env"]) == (False, {"A": "1"})
    assert [hook.get("timeout") for hook in hooks["Stop"][0]["hooks"]] == [99, None]
    assert "Retired" not in hooks

    uninstall(ide)
    assert read(state_path) == {"numStartups": 3}
    assert read(settings_path) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


def test_a_vault_chosen_by_hand_is_found(machine):
    entry = '[mcp_servers.recall-vault]\ncommand = "uvx"\nenv = { RECALL_VAULT_DIR = "/srv/notes" }\n'
    path = write(machine, ".codex/config.toml", entry)
    assert configured_vault(client(machine, "codex")) == Path("/srv/notes")
    install(client(machine, "codex"), LAUNCH)
    merged = tomllib.loads(path.read_text(encoding="utf-8"))["mcp_servers"]["recall-vault"]
    assert (merged["command"], merged["env"]) == ("/opt/bin/recall-vault", {"RECALL_VAULT_DIR": "/srv/notes"})


@posix_only
def test_links_and_modes_survive(machine):
    target = write(machine, "dotfiles/claude.json", '{"a": 1}\n')
    target.chmod(0o640)
    link, dangling = machine.home / ".claude.json", machine.home / ".claude/settings.json"
    link.symlink_to("dotfiles/claude.json")
    dangling.parent.mkdir()
    dangling.symlink_to("../dotfiles/settings.json")

    install(client(machine, "claude-code"), LAUNCH)
    assert "mcpServers" in read(target)
    uninstall(client(machine, "claude-code"))
    assert (link.is_symlink(), dangling.is_symlink()) == (True, True)
    assert (read(link), read(dangling)) == ({"a": 1}, {})
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("name", "file", "content", "reason"),
    [
        ("cursor", ".cursor/mcp.json", '{\n"mcpServers": {]}', "line 2"),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": []}', "`mcpServers` should be"),
        ("cursor", ".cursor/mcp.json", "{}".encode("utf-16"), "not UTF-8"),
        ("cursor", ".cursor/hooks.json", '{"hooks": {"stop": "mine"}}', "`hooks.stop` should be a list"),
        ("claude-code", ".claude/settings.json", "{} // mine", "rejects comments"),
        ("claude-code", ".claude/commands/recall/save.md", "Another tool's command", "someone else"),
        ("codex", ".codex/config.toml", "model = ", "cannot be parsed"),
        (
            "windsurf",
            ".codeium/windsurf/memories/global_rules.md",
            "<!-- recall-vault:begin -->\nMine",
            "end",
        ),
    ],
)
def test_a_file_that_cannot_be_merged_is_left_alone(machine, name, file, content, reason):
    path = write(machine, file, content)
    before = path.read_bytes()
    outcome = install(client(machine, name), LAUNCH)
    assert list(outcome.refusals) == [path]
    assert reason in outcome.refusals[path]
    assert outcome.changes
    uninstall(client(machine, name))
    assert path.read_bytes() == before


def test_a_write_by_the_client_meanwhile_is_not_lost(machine):
    path = write(machine, ".claude.json", "{}")
    change = changes.plan(path, lambda _: '{"ours": 1}')
    path.write_text('{"theirs": 1}', encoding="utf-8")
    with pytest.raises(ConfigError, match="another program"):
        changes.apply(change)
    assert read(path) == {"theirs": 1}


def test_codebuddys_existing_file_is_not_hidden_by_a_new_one(machine):
    path = write(machine, ".codebuddy.json", '{"mcpServers": {"docs": {}}}')
    install(client(machine, "codebuddy"), LAUNCH)
    assert list(read(path)["mcpServers"]) == ["docs", "recall-vault"]
    assert not (machine.home / ".codebuddy/.mcp.json").exists()


@pytest.mark.parametrize("rules", ["Be brief.", "Be brief.\n"])
def test_rules_are_one_block_among_the_users_own(machine, rules):
    path = write(machine, ".codeium/windsurf/memories/global_rules.md", rules)
    install(client(machine, "windsurf"), LAUNCH)
    merged = path.read_text(encoding="utf-8")
    assert merged.startswith(rules)
    assert "`recall`" in merged
    path.write_text(merged + "Use tabs.\n", encoding="utf-8")
    uninstall(client(machine, "windsurf"))
    assert path.read_text(encoding="utf-8") == "Be brief.\nUse tabs.\n"


def test_a_diff_hides_the_keys_of_other_servers(machine):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    write(machine, ".workbuddy/mcp.json", json.dumps({"mcpServers": {"git": {"env": {"TOKEN": key}}}}))
    diff = install(client(machine, "workbuddy"), LAUNCH, dry_run=True).changes[0].diff()
    assert "/opt/bin/recall-vault" in diff
    assert key not in diff
