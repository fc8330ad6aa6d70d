"""The files below a folder, walked once. Each is a sample, is passed over, or is named as a failure."""

import os
import re
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from scribal.errors import ScribalError, UnreadableFile
from scribal.formats import Kind, kind_of_sample

_NOT_DATA = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")  # what file managers leave behind


@dataclass(frozen=True)
class Listing:
    """Paths are relative to the root."""

    root: Path
    kind: Kind | None  # None: both
    samples: list[str]  # the files of this kind
    others: list[str]  # passed over. A hidden folder, or a link to one already listed, is one entry that ends in `/`
    failures: list[UnreadableFile] = field(default_factory=list)  # folders that cannot be opened, broken links
    kinds: dict[str, Kind] = field(default_factory=dict)  # of each sample

    @classmethod
    def of(cls, root: Path, kind: Kind | None = None) -> Self:
        walk = _Walk(root)
        kinds = {}
        for path in sorted(walk.files, key=_folder_order):
            if found := kind_of_sample(root / path):
                kinds[path] = found
        others = walk.passed_over + [path for path in walk.files if path not in kinds]
        listing = cls(root, None, list(kinds), sorted(others, key=_folder_order), walk.failures, kinds)
        return listing.only(kind) if kind else listing

    def only(self, kind: Kind) -> Self:
        """The same walk, with the other kind's samples passed over."""
        kinds = {path: found for path, found in self.kinds.items() if found == kind}
        others = self.others + [path for path in self.samples if path not in kinds]
        return replace(self, kind=kind, samples=list(kinds), others=others, kinds=kinds)

    def matching(self, pattern: str) -> list[tuple[str, re.Match[str]]]:
        """Samples whose path, from the root's own name on, ends in `pattern` in any letter case."""
        compiled, above = re.compile(f"/(?:{pattern})$", re.IGNORECASE), f"/{self.root.resolve().name}/"
        return [(path, match) for path in self.samples if (match := compiled.search(above + path))]

    def find(self, name: str) -> Path | None:
        """A companion file, such as `forms.txt`: anywhere below the root, beside it, or in an `ascii` folder there."""
        return next(iter(self._companions(name)), None)

    def rows(self, name: str) -> list[list[str]]:
        """The words on each line of IAM's text tables of this name; nothing if there is none."""
        rows = []
        for path in self._companions(name):
            try:
                lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            except OSError as error:
                raise ScribalError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
            rows += [line.split() for line in lines if not line.startswith("#")]
        return [words for words in rows if len(words) > 1]

    def _companions(self, name: str) -> list[Path]:
        below = [self.root / path for path in self.others + self.samples if path.lower().rpartition("/")[2] == name]
        beside = [self.root.resolve().parent / folder / name for folder in ("", "ascii", "task1")]
        return [path for path in below or beside if path.is_file()]


def _folder_order(path: str) -> tuple[list[str], str]:
    *folders, name = path.split("/")
    return folders, name


class _Walk:
    """Visits each folder once. Links are followed last, so that a folder is listed under its own name if it can be."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: list[str] = []
        self.passed_over: list[str] = []
        self.failures: list[UnreadableFile] = []
        self._waiting = deque([""])
        visited = set(Path(os.path.realpath(root)).parents)  # a link upward would bring in the root's neighbours
        while self._waiting:
            folder = self._waiting.popleft()
            real = Path(os.path.realpath(root / folder))
            if real in visited:
                self.passed_over.append(folder)
            else:
                visited.add(real)
                self._visit(folder)

    def _visit(self, folder: str) -> None:
        try:
            with os.scandir(self.root / folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            self._fail(folder, f"the folder cannot be opened ({error.strerror}); check its permissions")
            return
        for entry in entries:
            try:
                self._place(folder + entry.name, entry)
            except OSError as error:
                self._fail(folder + entry.name, f"the link cannot be followed ({error.strerror}); repair or remove it")

    def _place(self, path: str, entry: os.DirEntry[str]) -> None:
        if entry.name.startswith(_NOT_DATA):
            self.passed_over.append(f"{path}/" if entry.is_dir(follow_symlinks=False) else path)
            return
        if entry.is_symlink():
            entry.stat()  # raises if it leads nowhere, or in a circle
        if entry.is_file():
            self.files.append(path)
        elif not entry.is_dir():
            self.passed_over.append(path)  # a pipe or a device, which might never end
        elif entry.is_symlink():
            self._waiting.append(f"{path}/")
        else:
            self._waiting.appendleft(f"{path}/")

    def _fail(self, path: str, reason: str) -> None:
        self.failures.append(UnreadableFile(self.root / path, reason))
