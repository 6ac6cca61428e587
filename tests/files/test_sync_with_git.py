"""Two people and a CI job work on one repository at random, each with a database of their own."""

import json
import random
import re
import shutil
import subprocess

import pytest
from stand_in import MARK

import pivotmt
from pivotmt.files.repository import open_repository
from pivotmt.files.standing import find_problems, list_segments
from pivotmt.memory.file import read_memory

STEPS = 200
CONFIG = """memory = "memory.csv"

[[files]]
source = "en"
from = "en"
to = "de"
out = "{lang}"
"""
PERSONS = re.compile(r"Mensch\d+x")
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'


class Clone:
    def __init__(self, folder, origin):
        self.folder, self.database = folder, folder.with_suffix(".duckdb")
        subprocess.run(["git", "clone", "-q", origin, folder], check=True, capture_output=True)

    def git(self, *arguments, check=True):
        options = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(
            ["git", *options, *arguments], cwd=self.folder, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr
        return done

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work", "--allow-empty")

    def merge(self, *command):
        """Our side wins a conflict in an output. One in a source is put off."""
        self.commit()
        if self.git(*command, "--no-edit", check=False).returncode == 0:
            return True
        conflicts = self.git("diff", "--name-only", "--diff-filter=U").stdout.split()
        if conflicts and set(conflicts) <= {"pivotmt.lock", *OUTPUTS}:
            # The second person settles the lock that way too. Others commit it with its markers.
            ours = set(conflicts) if self.folder.name == "second" else set(conflicts) & set(OUTPUTS)
            self.git("checkout", "--ours", "--", *ours, check=False)
            self.commit()
            return True
        self.git("reset", "-q", "--hard", "HEAD")
        return False

    def read(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    def write_sources(self, strings):
        """The same strings as JSON, as a PO template and as a page."""
        entries = (f'\nmsgctxt "{k}"\nmsgid "{v}"\nmsgstr ""\n' for k, v in strings.items())
        (self.folder / "en").mkdir(exist_ok=True)
        (self.folder / "en/app.json").write_text(json.dumps(strings, indent=2) + "\n")
        (self.folder / "en/app.po").write_text(HEADER + "".join(entries))
        (self.folder / "en/page.md").write_text("\n\n".join(strings.values()) + "\n")

    def peoples_texts(self, *names):
        return set(PERSONS.findall("".join(map(self.read, names))))


OUTPUTS = "de/app.json", "de/app.po", "de/page.md"


class Team:
    def __init__(self, folder, seed, stand_in):
        self.random, self.stand_in, self.number = random.Random(seed), stand_in, 0
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", folder / "origin"], check=True)
        first = Clone(folder / "first", folder / "origin")
        first.git("checkout", "-qB", "main")
        (first.folder / "pivotmt.toml").write_text(CONFIG)
        (first.folder / ".gitattributes").write_text("*.csv merge=union\n")
        (first.folder / ".gitignore").write_text(".*.lock\n")
        first.write_sources({f"key{n}": self.sentence() for n in range(12)})
        self.sync(first)
        first.commit()
        first.git("push", "-q", "origin", "main")
        self.people = [first, Clone(folder / "second", folder / "origin")]
        self.job = Clone(folder / "job", folder / "origin")
        self.merges = 0

    def sentence(self):
        self.number += 1
        return f"Sentence number {self.number} is here."

    def change_source(self, clone):
        items = list(json.loads(clone.read("en/app.json")).items())
        place, kind = self.random.randrange(len(items)), self.random.randrange(4)
        (key, text), sentence = items[place], self.sentence()
        new_key = f"key{self.number}n"
        added, removed = [(key, text), (new_key, sentence)], [] if len(items) > 6 else [(key, text)]
        items[place : place + 1] = [[(key, sentence)], [(new_key, text)], added, removed][kind]
        clone.write_sources(dict(items))

    def correct(self, clone):
        """A person's text names the sentence that they saw translated there."""
        name = self.random.choice(OUTPUTS)
        texts = rf"(?:{MARK}\w+ Sentence|Mensch\d+x) number (\d+)"
        if found := list(re.finditer(texts, text := clone.read(name))):
            self.number += 1
            old = self.random.choice(found)
            new = f"Mensch{self.number}x number {old[1]}"
            (clone.folder / name).write_text(text[: old.start()] + new + text[old.end() :])

    def branch(self, clone):
        clone.commit()
        branches = clone.git("branch", "--format=%(refname:short)").stdout.split()
        if len(branches) < 3:
            clone.git("checkout", "-qb", f"topic{len(branches)}")
        else:
            clone.git("checkout", "-q", self.random.choice(branches))

    def merge(self, clone):
        branches = clone.git("branch", "--format=%(refname:short)").stdout.split()
        self.merges += clone.merge("merge", self.random.choice(branches))

    def share(self, clone):
        clone.git("fetch", "-q")
        if clone.merge("merge", "origin/main"):
            self.merges += 1
            clone.git("push", "-q", "origin", "HEAD:main")
        else:
            clone.git("reset", "-q", "--hard", "origin/main")

    def revert(self, clone):
        clone.commit()
        commits = clone.git(
            "rev-list", "--no-merges", "--min-parents=1", "-4", "HEAD"
        ).stdout.split()
        if commits and self.random.random() < 0.5:
            clone.merge("revert", self.random.choice(commits))
        elif commits:  # Only an output is put back, and the lock stays.
            clone.git("checkout", self.random.choice(commits), "--", self.random.choice(OUTPUTS))

    def run_job(self, _):
        self.job.git("fetch", "-q")
        self.job.git("reset", "-q", "--hard", "origin/main")
        self.sync(self.job)
        self.job.commit()
        self.job.git("push", "-q", "origin", "HEAD:main")

    def sync(self, clone):
        self.stand_in.version, config = clone.folder.name[0], clone.folder / "pivotmt.toml"
        before = clone.peoples_texts(*OUTPUTS)
        pivotmt.sync(config=config, db=clone.database)
        copies = (path.relative_to(clone.folder) for path in clone.folder.glob("de/*.edited-*"))
        assert before <= clone.peoples_texts(
            *OUTPUTS, "memory.csv", "pivotmt.replaced.csv", *copies
        )
        for entry in read_memory(clone.folder / "memory.csv", print):
            assert MARK not in entry.translation
        repository = open_repository(config=config)
        assert not list(find_problems(repository))
        for segment in list_segments(repository):
            assert segment.translation, "Nobody deletes a paragraph here."
            if MARK in segment.translation:
                assert segment.whose == "machine", segment
                assert segment.translation.endswith(segment.source), segment


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_no_ones_text_is_lost_and_no_machine_text_passes_for_a_persons(
    stand_in, tmp_path, monkeypatch, seed=27
):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    team = Team(tmp_path, seed, stand_in)
    weights = {team.change_source: 5, team.correct: 5, team.sync: 4, team.run_job: 1}
    weights |= {team.branch: 2, team.merge: 2, team.share: 2, team.revert: 1}
    for step in team.random.choices(list(weights), list(weights.values()), k=STEPS):
        step(team.random.choice(team.people))
    memories = [read_memory(clone.folder / "memory.csv", print) for clone in team.people]
    assert team.merges > 10 and any(memories)
