"""Sync. Git stores and transports; merging and writing files happen here. `session.py` is the way in.

git:        `repository` reads, `commits` writes, `remote` fetches and pushes, `history` says who wrote a note
the vault:  `scanner` reads its files, `plan` writes them, `paths` says what each one is
merging:    `merge` for whole trees, with `naming` and `moves`; `contents` for a file, with `notes`, `settings`, `lines`
privacy:    `outgoing` for what a sync sends, `protection` for commits made by hand
"""
