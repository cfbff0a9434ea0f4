"""Carrying the vault between machines with git."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from recall_vault.errors import VaultError
from recall_vault.vault.core import Result
from recall_vault.vault.describing import lean
from recall_vault.vault.projects import Projects

if TYPE_CHECKING:
    from recall_vault.store.sync.session import Report, Session


class Syncing(Projects):
    def sync(self, remote: str | None = None) -> Result:
        """Merge the remote's changes and send this machine's. `remote` is a git address, needed once."""
        report = self._in_session("sync", lambda session: session.sync(remote))
        status = "synced" if report.outgoing or report.incoming else "up to date"
        changes = {"sent": _listed(report.outgoing), "received": _listed(report.incoming)}
        return {"status": status, "remote": report.remote} | changes | self._remarks(report)

    def sync_status(self) -> Result:
        """What a sync would send and receive, and what would stop it."""
        report = self._in_session("sync_status", lambda session: session.status())
        is_waiting = report.outgoing or report.incoming
        status = "blocked" if report.blockers else "waiting" if is_waiting else "up to date"
        changes = {"to_send": _listed(report.outgoing), "to_receive": _listed(report.incoming)}
        return {"status": status, "remote": report.remote} | changes | self._remarks(report)

    def _in_session(self, tool: str, step: "Callable[[Session], Report]") -> "Report":
        """Journalled afterwards: the wrapper would keep other threads waiting on the network."""
        from recall_vault.store.sync import session

        host = session.Host(self.writing, self.writer.announce, self._follow)
        try:
            with session.opened(self.layout, host) as opened:
                report = step(opened)
        except (OSError, VaultError):
            with self.journalled(tool, {}):
                raise
        with self.journalled(tool, {}):
            return report

    def _remarks(self, report: "Report") -> Result:
        from recall_vault.store.sync.protection import private_projects

        return lean(
            {
                "conflicts": sorted(set(report.conflicts)),
                "undeleted": report.undeleted,
                "renamed": report.renamed,
                "blocked": [blocker._asdict() for blocker in report.blockers],
                "skipped": [{"file": path, "problem": why} for path, why in sorted(report.skipped.items())],
                "not_synced": sorted(private_projects(self.layout)),
                "notice": report.notice,
            }
        )


def _listed(changes: dict[str, str]) -> list[Result]:
    return [{"file": path, "change": kind} for path, kind in changes.items()]
