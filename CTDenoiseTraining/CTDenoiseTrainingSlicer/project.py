"""A cohort file and the folder beside it where the steps write. These files are all the panel's state."""

import hashlib
import json
import shlex
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import Case, cell_text, read_cohort, write_cohort
from ctdenoise.errors import InputError
from ctdenoise.output import numbered_names, write_json
from ctdenoise.registration.files import REPORT
from ctdenoise.training.files import MODEL
from CTDenoiseSlicer.child import ARGUMENTS

NOISES = ("real", "synthetic")
_SETTINGS = "panel.json"


@dataclass(frozen=True)
class Project:
    cohort: Path

    @property
    def folder(self) -> Path:
        return self.cohort.with_name(f"{self.cohort.stem}-work")

    def cases(self) -> list[Case]:
        """Read afresh, since a spreadsheet may have changed the file."""
        return read_cohort(self.cohort, may_be_empty=True)

    def case(self, label: str) -> Case:
        for case in self.cases():
            if case.case == label:
                return case
        raise InputError(f"{self.cohort} no longer has the case '{label}'.")

    def save(self, cases: Sequence[Case]) -> None:
        """A file that the user wrote may hold titles and remarks, so a copy of it stays."""
        last_saved, before = self.folder / "cohort as last saved.csv", self.cohort.read_bytes()
        self.folder.mkdir(exist_ok=True)
        if before and not (last_saved.exists() and last_saved.read_bytes() == before):
            (self.folder / f"cohort as found {hashlib.sha256(before).hexdigest()[:8]}.csv").write_bytes(before)
        write_cohort(cases, self.cohort)
        shutil.copyfile(self.cohort, last_saved)

    def change(self, label: str, **fields: Any) -> None:
        changed = replace(self.case(label), **fields)
        self.save([changed if case.case == label else case for case in self.cases()])

    def settings(self) -> dict[str, Any]:
        path = self.folder / _SETTINGS
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def keep_settings(self, changes: dict[str, Any]) -> None:
        write_json(self.settings() | changes, self.folder / _SETTINGS)

    def dataset(self, noise: str = "real") -> Path:
        return self.folder / f"dataset-{noise}"

    def built_noises(self) -> list[str]:
        folders = {noise: self.dataset(noise) for noise in NOISES}
        return [n for n, folder in folders.items() if (folder / layout.INDEX).exists() and patched_cases(folder)]

    def registration(self, label: str) -> Path:
        return layout.registration_folder(self.dataset(), label)

    def is_registered(self, label: str) -> bool:
        return (self.registration(label) / REPORT).exists()

    def job_folder(self, output: Path) -> Path:
        """Of the detached job that writes this folder."""
        return self.folder / "jobs" / output.parent.name / output.name

    def started(self, kind: str) -> list[Path]:
        """The outputs of the detached jobs of one kind, oldest first."""
        jobs = sorted((self.folder / "jobs" / kind).glob(f"*/{ARGUMENTS}"), key=lambda path: path.stat().st_mtime)
        return [self.folder / kind / path.parent.name for path in jobs]

    def trained_models(self) -> dict[str, Path]:
        return {path.parent.name: path for path in sorted(self.folder.glob(f"trainings/*/{MODEL}"))}

    def command_line(self, arguments: Sequence[object]) -> str:
        """For a POSIX shell in the cohort's folder, so that it still holds when that is copied to a cluster."""

        def word(argument: object) -> str:
            text = cell_text(argument, self.cohort.parent)
            return f"./{text}" if isinstance(argument, Path) and text.startswith("-") else text

        return shlex.join(["ctdenoise", *map(word, arguments)])


def stored_cases(dataset: Path) -> list[layout.CaseRecord]:
    return list(layout.read_index(dataset)["cases"]) if (dataset / layout.INDEX).exists() else []


def patched_cases(dataset: Path) -> list[layout.CaseRecord]:
    return [record for record in layout.read_index(dataset)["cases"] if record.patches]


def unused_name(name: str, taken: Iterable[str]) -> str:
    used = set(map(str.casefold, taken))
    return next(each for each in numbered_names(name) if each.casefold() not in used)
