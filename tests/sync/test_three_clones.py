"""After any edits and syncs, three clones converge and hold every text that nobody knowingly dropped."""

import re
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.support import LONG_RUN, git
from tests.sync.machines import Machine, settle

who = st.integers(0, 2)
which = st.integers(0, 3)
rivals = st.sampled_from(["delete", "archive", "replace", "update"])
projects = st.sampled_from(["shop", "store", "shared"])


def words_in(data):
    return set(re.findall(r"\bW\d+\b", data.decode()))


class ThreeClones(RuleBasedStateMachine):
    """Each line holds a word of its own. A word is dropped knowingly if a clone that shows it removes it."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        folder = Path(self.scratch.name)
        git(folder, "init", "--bare", "remote.git")
        self.machines = [Machine(folder / name, folder / "remote.git") for name in "abc"]
        self.numbers, self.alive = count(), set()

    def word(self):
        self.alive.add(word := f"W{next(self.numbers)}")
        return word

    def pick(self, who, which):
        machine = self.machines[who]
        notes = [(path, data) for path, data in machine.files().items() if path.endswith(".md")]
        if not notes:
            self.remember(who, "shop")
            return self.pick(who, which)
        # Ids are random, so the order is by content, and a failing run can be replayed.
        path, data = sorted(notes, key=lambda each: sorted(words_in(each[1])))[which % len(notes)]
        project = path.removeprefix("projects/").partition("/")[0]
        with machine.vault.reading():
            note = machine.vault.index_of(project).notes[path.partition(f"{project}/")[2]]
        return machine, f"{project}/{note.id}", path, data

    @initialize(third_joins_later=st.booleans(), other=rivals)
    def start(self, third_joins_later, other):
        self.remember(0, "shop")
        self.remember(0, "shop")
        for machine in self.machines[: 3 - third_joins_later]:
            machine.sync()
        self.edit_by_hand(0, 0, line=0, keeps_line=False)  # so that even a short run has a collision
        getattr(self, other)(1, 0)

    @rule(who=who, project=projects)
    def remember(self, who, project):
        self.machines[who].remember(f"Fact\n{self.word()}\n{self.word()}\n{self.word()}", project)

    @rule(who=who, which=which)
    def update(self, who, which):
        machine, note, _, data = self.pick(who, which)
        self.alive -= words_in(data)
        machine.vault.update_memory(note, content=self.word())

    @rule(who=who, which=which, line=which, keeps_line=st.booleans())
    def edit_by_hand(self, who, which, line, keeps_line):
        machine, _, path, data = self.pick(who, which)
        words = sorted(words_in(data))
        old = words[line % len(words)]
        self.alive -= set() if keeps_line else {old}
        new = f"{old}\n" * keeps_line + self.word()
        machine.save(path, re.sub(rf"\b{old}\b", new, data.decode()))

    @rule(who=who, project=projects)
    def save_by_hand(self, who, project):
        machine = self.machines[who]
        file = machine.vault.layout.folder_of(project) / "todo.md"
        machine.save(file, (file.read_bytes() if file.exists() else b"") + f"{self.word()}\n".encode())

    @rule(who=who, which=which, priority=st.integers(1, 3), tag=st.sampled_from("xyz"))
    def change_fields(self, who, which, priority, tag):
        machine, note, _, _ = self.pick(who, which)
        machine.vault.set_memory_priority(note, priority)
        machine.vault.update_memory(note, tags=[tag])

    @rule(who=who, which=which)
    def replace(self, who, which):
        machine, note, _, _ = self.pick(who, which)
        machine.remember(f"Now\n{self.word()}", None, replaces=note)

    @rule(who=who, which=which)
    def delete(self, who, which):
        machine, note, _, data = self.pick(who, which)
        self.alive -= words_in(data)
        machine.vault.delete_memory(note)

    @rule(who=who, which=which)
    def archive(self, who, which):
        machine, note, path, _ = self.pick(who, which)
        if "todo" not in path:  # its name could be taken
            machine.vault.archive_memory(note, undo="/archived/" in path)

    @rule(who=who, name=projects)
    def rename_or_merge(self, who, name):
        vault = self.machines[who].vault
        known = vault.layout.project_names()
        if old := next((each for each in known if each != name), None):
            (vault.merge_projects if name in (*known, "shared") else vault.rename_project)(old, name)

    @rule(order=st.permutations(range(3)), which=which, other=rivals)
    def two_take_one_note(self, order, which, other):
        self.sync(order[0], order[1])
        self.machines[order[0]].sync()
        self.edit_by_hand(order[0], which, line=0, keeps_line=False)
        getattr(self, other)(order[1], which)

    @rule(first=who, second=who)
    def sync(self, first, second):
        for each in dict.fromkeys([first, second]):
            self.machines[each].sync()

    def teardown(self):
        try:
            settle(*self.machines)
            first, *others = (machine.files() for machine in self.machines)
            assert others == [first, first]
            assert self.alive <= words_in(b" ".join(first.values()))
            assert not any(b"<<<<<<<" in data for data in first.values())
            assert self.machines[0].vault.stats()["counts"]["unreadable"] == 0
        finally:
            for machine in self.machines:
                machine.vault.close()
            self.scratch.cleanup()


TestThreeClones = ThreeClones.TestCase
TestThreeClones.settings = settings(
    max_examples=150 if LONG_RUN else 5, stateful_step_count=30, suppress_health_check=list(HealthCheck)
)
