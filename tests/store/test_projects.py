import pytest

from recall_vault import Vault, VaultError
from recall_vault.store.checkout import normalise_remote
from tests.support import git, ids, write


def new_repo(folder, remote=None, commit=True):
    folder.mkdir(parents=True)
    git(folder, "init")
    if commit:
        git(folder, "commit", "--allow-empty", "-m", str(folder))
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def project_at(folder):
    with Vault(folder=folder) as vault:
        return vault.remember(f"Seen from {folder}")["project"]


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Acme/shop.git",
        "https://me:p@ss@example.com/acme/shop/",
        "ssh://git@example.com:22/acme/shop.git",
    ],
)
def test_a_remote_is_the_same_however_it_is_spelled(url):
    assert normalise_remote(url) == "example.com/acme/shop"


def test_subfolders_worktrees_clones_and_renames_share_a_project(tmp_path):
    repo = new_repo(tmp_path / "shop")
    (repo / "src").mkdir()
    git(repo, "worktree", "add", tmp_path / "feature")
    git(tmp_path, "clone", repo, "copy")
    assert {project_at(tmp_path / each) for each in ("feature", "shop/src", "copy")} == {"shop"}
    assert project_at(repo.rename(tmp_path / "store")) == "shop"


def test_a_first_commit_a_later_remote_and_its_new_name_keep_the_project(tmp_path):
    repo = new_repo(tmp_path / "shop", commit=False)
    assert project_at(repo) == "shop"
    git(repo, "commit", "--allow-empty", "-m", "first")
    git(repo, "remote", "add", "origin", "https://me:hunter2@example.com/acme/webshop.git")
    assert project_at(repo) == "shop"
    git(repo, "remote", "set-url", "origin", "git@example.com:acme/store.git")
    assert project_at(repo) == "shop"
    assert project_at(new_repo(tmp_path / "elsewhere", "https://example.com/acme/store")) == "shop"
    assert "hunter2" not in (Vault().layout.projects / "shop/project.toml").read_text()


@pytest.mark.parametrize("remotes", [(None, None), ("git@example.com:a/api.git", "git@example.com:b/api.git")])
def test_unrelated_repositories_of_one_name_stay_apart(tmp_path, remotes):
    one, other = (new_repo(tmp_path / owner / "api", remote) for owner, remote in zip("ab", remotes, strict=True))
    with Vault(folder=other) as already_running:
        assert already_running.project == project_at(one) == "api"
        assert already_running.remember("Mine")["project"].startswith("api-")
    assert project_at(one) == "api"


def test_outside_git_the_folder_names_the_project_and_the_variable_wins(tmp_path, monkeypatch):
    assert project_at(tmp_path) == tmp_path.name
    monkeypatch.setenv("RECALL_VAULT_PROJECT", "pinned")
    assert project_at(tmp_path) == "pinned"


def test_a_repository_named_shared_is_not_the_shared_project(tmp_path):
    assert project_at(new_repo(tmp_path / "shared")).startswith("shared-")


def test_from_home_recall_looks_everywhere_and_remember_asks(vault, home):
    vault.remember("Deploy on Tuesdays")
    with Vault(folder=home) as nowhere:
        assert nowhere.recall("deploy")["results"][0]["project"] == "shop"
        with pytest.raises(VaultError, match=r"Pass `project`.*shop"):
            nowhere.remember("Lost")


def test_the_default_search_covers_the_project_and_shared(vault):
    own, shared, other = (
        vault.remember(f"Deploy rule of {name}", project=name)["id"] for name in ("SHOP", "shared", "blog")
    )
    assert set(ids(vault.recall("deploy"))) == {own, shared}
    assert set(ids(vault.recall("deploy", project="*"))) == {own, shared, other}


def test_a_renamed_project_keeps_its_repository_versions_and_timeline(vault):
    note = vault.remember("Deploy on Tuesdays")["id"]
    vault.update_memory(note, content="Deploy on Fridays")
    Vault().rename_project("shop", "store")
    assert vault.recall("deploy")["results"][0]["project"] == "store"
    assert vault.restore(note)["project"] == "store"
    assert vault.timeline()["events"][0]["event"] == "stored"


def test_a_merge_keeps_both_files_of_one_name(vault):
    vault.remember("Own")
    write(vault, "semantic/todo.md", "Buy milk")
    write(vault, "semantic/todo.md", "Buy bread", project="blog")
    vault.merge_projects("shop", "blog")
    assert vault.project == "blog"
    assert {row["text"] for row in vault.list_memories()["results"]} == {"Own", "Buy milk", "Buy bread"}


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a\\b", "..", ".git", "CON", "a:b", "x" * 300])
def test_no_project_name_leads_outside(vault, name):
    with pytest.raises(VaultError, match="cannot name a project"):
        vault.remember("x", project=name)


@pytest.mark.parametrize(
    "link", ["projects/shop/semantic", "projects/shop", "projects", ".local", "journal", ".local/versions"]
)
def test_no_link_leads_a_write_outside(vault, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (vault.layout.root / link).parent.mkdir(parents=True, exist_ok=True)
    (vault.layout.root / link).symlink_to(outside)
    try:
        vault.delete_memory(vault.remember("x")["id"])
    except VaultError as error:
        assert "outside the vault" in str(error)
    assert not list(outside.iterdir())


def test_a_linked_file_is_not_read_and_a_hostile_id_is_only_a_name(vault, tmp_path):
    (private := tmp_path / "private.md").write_text("private words")
    write(vault, "semantic/a.md", "---\nid: ../../../../escape\n---\nwords").with_name("b.md").symlink_to(private)
    assert ids(vault.recall("private words")) == ["../../../../escape"]
    for change in (vault.archive_memory, vault.delete_memory, vault.restore):
        change("../../../../escape")
    assert [each.name for each in vault.layout.root.parent.rglob("*escape*")] == []
