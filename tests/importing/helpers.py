"""Source trees to import, and what became of them."""

import json

KEY = "sk-" + "Zx81" * 8


def tree(root, files):
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def jsonl(*records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def notes(vault, project="shop"):
    """By title."""
    with vault.reading():
        return {note.title: note for note in vault.index_of(project).notes.values()}


def links(vault, title, project="shop"):
    titles = {note.id: name for name, note in notes(vault, project).items()}
    return {(relation, titles[target]) for relation, target in notes(vault, project)[title].links}


def counts(result):
    names = ("created", "updated", "unchanged", "ended", "edited", "deleted")
    return {name: result[name] for name in names if result.get(name)}


def reasons(result):
    return {row["file"].rpartition("/")[2]: row["reason"] for row in result["skipped"]}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not {".git", "journal"} & set(path.parts))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def everything_in(vault):
    files = (path for path in vault.layout.root.rglob("*") if path.is_file())
    return "\n".join(f"{path.name}\n{path.read_text(encoding='utf-8')}" for path in files)
