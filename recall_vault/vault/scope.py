"""Which project an operation is about."""

from contextlib import suppress
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.notes.redaction import masked
from recall_vault.store import projects
from recall_vault.store.checkout import Checkout
from recall_vault.store.layout import ALL_PROJECTS, SHARED, Layout


class Call:
    """What the journal will say of the operation in progress."""

    def __init__(self) -> None:
        self.project: str | None = None
        self.ids: list[str] = []
        self.used: list[str] = []


class Scope:
    def __init__(self, layout: Layout, folder: str | Path | None) -> None:
        self.layout = layout
        self.call = Call()
        self.checkout = Checkout.at(folder)
        self._known_project: tuple[str, object] | None = None

    @property
    def project(self) -> str | None:
        """The project that operations use unless they name one."""
        if pinned := projects.pinned_project(self.layout):
            return pinned
        if self.checkout and not (self._known_project and self._is_unchanged(*self._known_project)):
            name = projects.project_of(self.layout, self.checkout)
            self._known_project = name, self._project_stamp(name)
        return self._known_project[0] if self._known_project else None

    def checkout_of(self, project: str) -> Checkout | None:
        """Where a project's anchored files can be looked at, if this process works there."""
        return self.checkout if project == self.project else None

    def all_projects(self) -> list[str]:
        return [*self.layout.project_names(), SHARED]

    def scope(self, project: str | None = None) -> list[str]:
        """The projects that a search covers."""
        name = self.named_project(project) if project and project != ALL_PROJECTS else project or self.project
        if name in (None, ALL_PROJECTS):
            return self.all_projects()
        self.call.project = name
        return list(dict.fromkeys([name, SHARED]))

    def named_project(self, name: str) -> str:
        if masked(name) != name:
            raise VaultError("The project's name looks like a secret. Use another name.")
        return projects.spelled_as_stored(self.layout, name.strip())

    def unknown_project(self, project: str | None) -> str | None:
        """What to tell a caller who named a project that does not exist."""
        if not project or project == ALL_PROJECTS or (name := self.named_project(project)) in self.all_projects():
            return None
        known = ", ".join(self.all_projects()[:30])
        return None if name == self.project else f"There is no project {name!r} yet. Known: {known}."

    def project_to_write(self, project: str | None = None) -> str:
        """Call it with the lock held: a checkout's first write claims the project for its repository."""
        if project == ALL_PROJECTS:
            raise VaultError('A memory belongs to one project. Pass its name, or "shared" for every project.')
        name = self.named_project(project) if project else self.project
        if not name:
            known = ", ".join(self.all_projects())
            raise VaultError(f"This folder is no project. Pass `project` (--project): {known}, or a new name.")
        is_own = self.checkout and name == self.project and not projects.pinned_project(self.layout)
        if self.checkout and is_own and not projects.is_registered(self.layout, name, self.checkout):
            self.checkout = Checkout(self.checkout.folder)  # a commit or a remote may have come since
            name = projects.project_of(self.layout, self.checkout)
            projects.register(self.layout, name, self.checkout)
            self._known_project = None
        self.call.project = name
        return name

    def _project_stamp(self, name: str) -> object:
        for path in (projects.settings_path(self.layout, name), self.layout.projects):
            with suppress(OSError):
                status = path.stat()
                return status.st_ino, status.st_mtime_ns, status.st_size
        return None

    def _is_unchanged(self, name: str, stamp: object) -> bool:
        """A rename or a sync can give the checkout's project another name while a server runs."""
        return self._project_stamp(name) == stamp
