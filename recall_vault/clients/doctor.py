"""Does memory really work? Each check does the real thing, and each fault comes with its fix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from recall_vault.clients.hooks import status
from recall_vault.clients.install import wiring
from recall_vault.clients.install.catalog import Client, hook_events, load_clients
from recall_vault.clients.install.launch import NAME, Launch, join
from recall_vault.clients.install.machine import Machine
from recall_vault.clients.install.parts import Command
from recall_vault.clients.install.probes import Answer, ProbeError, probe
from recall_vault.errors import VaultError
from recall_vault.notes.times import age
from recall_vault.store.layout import Layout
from recall_vault.vault.api import Vault
from recall_vault.vault.core import Result


@dataclass(frozen=True)
class Check:
    subject: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    fix: str = ""


def examine(open_vault: Callable[[], Vault], machine: Machine) -> Iterator[Check]:
    """A vault that does not open is a finding too, so it is opened here."""
    layout = Layout.locate()
    try:
        with open_vault() as vault:
            health = vault.health_check()
        yield from _check_vault(health)
        yield _check_model(health["model"])
    except VaultError as error:
        yield Check("vault", "problem", str(error), f"Correct that, then run `{NAME} doctor` again.")

    clients = load_clients(machine)
    installed = [client for client in clients if wiring.is_installed(client)]
    ask = _asking_once()
    for client in clients:
        if client in installed:
            yield from _Examination(client, layout, machine, ask).checks()
        elif client.is_present:
            yield Check(client.name, "warning", "found, but not set up", f"Run `{NAME} install-skills {client.name}`.")
    if not installed and not any(client.is_present for client in clients):
        yield Check("clients", "warning", "none found", f"Name yours: `{NAME} install-skills CLIENT`.")
    for failure in status.failures(layout):
        detail = f"{failure.client} {failure.event} failed {age(failure.time.timestamp())} ago: {failure.message}"
        yield Check("hooks", "warning", detail, "Fix the cause it names, or report it. It is listed for a week.")


def _check_vault(health: Result) -> Iterator[Check]:
    summary = f"{health['vault']}, memories: {health['counts']['memories']:,}"
    if not health["problems"]:
        yield Check("vault", "ok", summary)
    for problem in health["problems"]:
        place = problem["file"] + (f":{problem['line']}" if problem.get("line") else "")
        what = "folder" if problem["file"] == health["vault"] else "file"
        yield Check("vault", "problem", f"{place}: {problem['problem']}", f"Correct that {what}.")
    if more := health.get("more_problems"):
        yield Check("vault", "problem", f"{more:,} more", f"Correct those above and run `{NAME} doctor` again.")


def _check_model(model: Result) -> Check:
    name, index = model["name"], f"Run `{NAME} index`"
    if model["status"] == "off":
        return Check("model", "ok", "switched off, so search is lexical")
    if model["status"] == "missing":
        return Check("model", "warning", f"{name} is not downloaded, so search is lexical", f"{index} while online.")
    if model["status"] != "working":
        fix = f"{index} while online, or set RECALL_VAULT_EMBEDDINGS to another model or `none`."
        return Check("model", "problem", f"{name} does not work: {model['problem']}", fix)
    if waiting := model.get("waiting"):
        return Check("model", "warning", f"{name} works; {waiting:,} passages wait to be embedded", f"{index}.")
    return Check("model", "ok", f"{name} works")


def _asking_once() -> Callable[[Command], Answer | ProbeError]:
    """Most clients run the very same server command."""
    answers: dict[str, Answer | ProbeError] = {}

    def ask(command: Command) -> Answer | ProbeError:
        if (key := repr(command)) not in answers:
            try:
                answers[key] = probe(command)
            except ProbeError as error:
                answers[key] = error
        return answers[key]

    return ask


@dataclass(frozen=True)
class _Examination:
    client: Client
    layout: Layout
    machine: Machine
    ask: Callable[[Command], Answer | ProbeError]

    def checks(self) -> Iterator[Check]:
        commands = wiring.configured_commands(self.client)
        yield from self._files(commands)
        for command in commands:
            yield (check := self._round_trip(command))
            if command.hook and check.status == "ok":
                yield self._firing(command.hook)

    def _files(self, commands: list[Command]) -> Iterator[Check]:
        """Whether installing again, with the command that is there now, would have anything to do."""
        launches = (Launch.within(command.words) for command in commands)
        outcome = wiring.install(self.client, next(filter(None, launches), Launch(Path(NAME))), dry_run=True)
        for path, reason in outcome.refusals.items():
            detail = f"{self.machine.shorten(path)}: {reason}"
            yield Check(self.client.name, "problem", detail, f"Fix that file. {self._reinstall()}")
        if outcome.changes:
            has_server = any(not command.hook for command in commands)
            files = ", ".join(self.machine.shorten(change.path) for change in outcome.changes)
            detail = f"entries are missing or out of date in {files}"
            yield Check(self.client.name, "warning" if has_server else "problem", detail, self._reinstall())

    def _round_trip(self, command: Command) -> Check:
        name, what = self.client.name, "hook" if command.hook else "server"
        if not command.enabled:
            return Check(name, "warning", f"the {what} is switched off", f"Enable it in {self.client.title}.")
        answer = self.ask(command)
        if isinstance(answer, ProbeError):
            line = command.line or join(command.words, "bash")
            return Check(name, "problem", f"the {what} `{line}` fails: {answer}", self._reinstall())
        if answer.vault != self.layout.root:
            detail = f"the {what} uses the vault {answer.vault}, not {self.layout.root}"
            line = join([NAME, "--vault", self.layout.root.as_posix(), "install-skills", name], "bash")
            return Check(name, "warning", detail, f"If that is not meant, run `{line}`.")
        return Check(name, "ok", f"the {what} answers in {answer.seconds:.2f} s")

    def _firing(self, hook: str) -> Check:
        fired = status.last_fired(self.layout, hook)
        label = "hooks" if hook == self.client.name else f"{hook} hooks"
        if not fired:
            fix = " ".join([f"Restart {self.client.title} and start a conversation.", *self.client.steps])
            return Check(self.client.name, "warning", f"{label} have never fired", fix)
        times = [
            f"{event} {age(fired[event].timestamp())} ago" if event in fired else f"{event} never"
            for event in hook_events(hook)
        ]
        return Check(self.client.name, "ok", f"{label} last fired: {', '.join(times)}")

    def _reinstall(self) -> str:
        return f"Run `{NAME} install-skills {self.client.name}`."
