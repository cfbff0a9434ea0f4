"""What each event does. The vault and its index load only when there is something to look up."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from recall_vault.clients.hooks import status, worker
from recall_vault.clients.hooks.events import Event, text
from recall_vault.clients.hooks.injections import Injector
from recall_vault.sessions import marks as stored_marks
from recall_vault.sessions import settings as stored_settings
from recall_vault.sessions.capture import Moment, capture
from recall_vault.sessions.marks import Marks
from recall_vault.sessions.turns import Turn, is_our_command, relative_to
from recall_vault.sessions.work import tally
from recall_vault.store import journal
from recall_vault.store.layout import Layout

_ECHO_SECONDS = 5
_LEFT_OPEN_CHECKED = 10


def handle(layout: Layout, event: Event) -> str:
    """The text for the agent, if any."""
    with stored_marks.held(layout, stored_marks.key_of(event.session)) as marks:
        if not marks.session:
            _introduce(layout, event, marks)
        if event.transcript:
            marks.transcript, marks.format = event.transcript, event.client.transcript
        return Handler(layout, event, marks).run()


def _introduce(layout: Layout, event: Event, marks: Marks) -> None:
    """The project is settled once: the agent's `cd` does not move a conversation."""
    from recall_vault.store.checkout import Checkout
    from recall_vault.store.projects import current_project

    checkout = Checkout.at(event.folder)
    marks.project, marks.root = current_project(layout, checkout), str(checkout.root) if checkout else ""
    marks.session, marks.client, marks.folder = event.session, event.client.name, event.folder
    if event.source in ("resume", "fork") and Path(event.transcript).is_file():
        from recall_vault.sessions.transcript import bookmark_at_end

        # What is there already is in another conversation's log, or was never meant for one.
        marks.bookmark = bookmark_at_end(Path(event.transcript))


class Handler:
    def __init__(self, layout: Layout, event: Event, marks: Marks) -> None:
        self.layout, self.event, self.marks = layout, event, marks
        self.settings = stored_settings.load(layout, marks.root)
        self.injector = Injector(layout, event, marks)

    def run(self) -> str:
        actions: dict[str, Callable[[], str]] = {
            "start": self.start,
            "prompt": self.prompt,
            "tool": self.tool,
            "tool-failed": self.tool,
            "reply": self.reply,
            "stop": self.stop,
            "end": self.end,
        }
        return "" if self._is_echo() else actions[self.event.kind]()

    def start(self) -> str:
        self._announce()
        self._capture("mid-turn")
        others = []
        with self._reporting():
            stored_marks.forget_old(self.layout)
            # A conversation that was interrupted or killed never sent its last events.
            others = stored_marks.latest(self.layout, self.marks.project, _LEFT_OPEN_CHECKED, but=self.marks.key)
            worker.start(self.layout, [other.key for other in others if self._is_unfinished(other)])
        carries_on = self.marks.has_story(self.layout)
        return self.injector.briefing(self.marks if carries_on else next(filter(self._wants_summary, others), None))

    def prompt(self) -> str:
        words = self.event.prompt
        if not words:  # a stop hook's reason, passed back as if the user had typed it
            return ""
        self._announce()
        self._capture("turn-start", [Turn("prompt", words)])
        if not self.event.takes_context or is_our_command(words):
            return ""
        return self.injector.for_prompt()

    def tool(self) -> str:
        turns, output = self._tool_turns()
        fixed_before = self.marks.work["fixed"]
        if self.event.in_subagent or not self.marks.transcript:  # no transcript will tell of it
            self._capture("mid-turn", turns)
        elif stored_settings.is_paused(self.marks.root, self.marks.folder):
            self._capture("mid-turn")
        self.marks.work = tally(self.marks.work, turns)
        if not turns or not self.event.takes_context:
            return ""
        if turns[0].kind == "failed":
            return self.injector.for_error(output)
        if turns[0].kind == "edited":
            return self.injector.for_files([turn.text for turn in turns])
        fixed = [check for check in self.marks.work["fixed"] if check not in fixed_before]
        return text("fixed", check=fixed[0]) if fixed else ""

    def reply(self) -> str:
        self._capture("mid-turn", self._last_reply())
        return ""

    def stop(self) -> str:
        self._capture("turn-end", self._last_reply())
        reminder = self._reminder()
        if reminder:
            self.marks.reminded = True
            self._capture("turn-end", [Turn("reminded", "")])
        self._summarise()  # many clients never send an end event
        return reminder

    def end(self) -> str:
        self._capture("turn-end")
        self._summarise()
        return ""

    def _is_echo(self) -> bool:
        """Whether this event has just been handled, under another client's hooks or a second entry."""
        event, now = self.event, time.time()
        details = (event.kind, event.source, event.prompt, event.call, event.tool, event.arguments, event.response)
        key = f"{'call' if event.call else 'event'}-{zlib.crc32(ascii(details).encode())}"
        recent = {each: at for each, at in self.marks.recent_events.items() if 0 <= now - at < _ECHO_SECONDS}
        # Only a call's id shows an echo across other events: without one, it may really have happened again.
        self.marks.recent_events = {each: at for each, at in recent.items() if each.startswith("call")} | {key: now}
        return key in recent and event.kind not in ("reply", "stop", "end")  # those are safe to repeat

    def _tool_turns(self) -> tuple[list[Turn], str]:
        from recall_vault.sessions.tools import outcome_of, turns_of_call, with_outcome

        event = self.event
        turns = turns_of_call(event.tool, event.arguments, event.folder)
        if not turns or event.interrupted:
            return [], ""
        outcome = outcome_of(event.response)
        if event.kind == "tool-failed" or (outcome.failed is None and self._failed_in_transcript(turns[0])):
            outcome = outcome._replace(failed=True)
        return [relative_to(self.marks.root, turn) for turn in with_outcome(turns, outcome)], outcome.output

    def _failed_in_transcript(self, turn: Turn) -> bool:
        path = Path(self.marks.transcript)
        if turn.kind != "ran" or "tool-failed" in self.event.client.events.values() or not path.is_file():
            return False
        from recall_vault.sessions.transcript import recorded_as_failed

        return bool(self.event.call) and recorded_as_failed(path, self.marks.format, self.event.call)

    def _reminder(self) -> str:
        work, event = self.marks.work, self.event
        wanted = self.settings.stop_reminder and event.takes_block
        if not wanted or self.marks.reminded or work["remembered"] or event.continuing or event.interrupted:
            return ""
        if work["fixed"]:
            return text("stop", work=text("stop_fixed"))
        if len(work["files"]) >= self.settings.stop_reminder_files:
            return text("stop", work=text("stop_files", count=len(work["files"])))
        return ""

    def _last_reply(self) -> list[Turn]:
        return [Turn("reply", self.event.reply)] if self.event.reply else []

    def _is_unfinished(self, other: Marks) -> bool:
        return other.has_unread_transcript() or self._wants_summary(other)

    def _wants_summary(self, marks: Marks) -> bool:
        return self.settings.auto_save_context == "on_end" and marks.summary_is_due(self.layout)

    def _summarise(self) -> None:
        if self._wants_summary(self.marks):
            with self._reporting():
                worker.start(self.layout, [self.marks.key])

    def _announce(self) -> None:
        with self._reporting():
            journal.append(self.layout, journal.CONVERSATION, session=self.marks.session, project=self.marks.project)

    def _capture(self, moment: Moment, heard: Sequence[Turn] = ()) -> None:
        with self._reporting():
            capture(self.layout, self.marks, self.settings, moment, heard)
        for problem in self.settings.problems:
            status.record_failure(self.layout, self.event.client.name, self.event.name, problem)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Trouble with the history does not cost the agent its memories."""
        try:
            yield
        except Exception as error:
            status.record_failure(self.layout, self.event.client.name, self.event.name, error)
