"""The files below a folder, walked once."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from scribal.errors import ScribalError
from scribal.formats import Kind, kind_of, kind_of_sample

_NOT_DATA = (".", "__MACOSX", "@eaDir")  # what file managers leave behind


@dataclass(frozen=True)
class Listing:
    root: Path
    kind: Kind
    samples: list[str]  # files of this kind, relative to the root
    others: list[str]

    @classmethod
    def of(cls, root: Path, kind: Kind) -> Self:
        paths, visited = [], set()
        for folder, subfolders, names in os.walk(root, followlinks=True):
            visited.add(os.path.realpath(folder))
            subfolders[:] = [
                name
                for name in sorted(subfolders)
                if not name.startswith(_NOT_DATA) and os.path.realpath(Path(folder, name)) not in visited
            ]
            prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
            paths += [prefix + name for name in sorted(names) if not name.startswith(".")]
        wanted = {path for path in paths if kind_of(path) == kind and kind_of_sample(root / path)}
        return cls(root, kind, [p for p in paths if p in wanted], [p for p in paths if p not in wanted])

    def matching(self, pattern: str) -> list[tuple[str, re.Match[str]]]:
        """Samples whose path, from the root's own name on, ends in `pattern` in any letter case."""
        compiled, above = re.compile(f"/(?:{pattern})$", re.IGNORECASE), f"/{self.root.resolve().name}/"
        return [(path, match) for path in self.samples if (match := compiled.search(above + path))]

    def find(self, name: str) -> Path | None:
        """A companion file, such as `forms.txt`: anywhere below the root, beside it, or in an `ascii` folder there."""
        below = (self.root / path for path in self.others + self.samples if path.lower().rpartition("/")[2] == name)
        beside = (self.root.resolve().parent / folder / name for folder in ("", "ascii"))
        return next(below, None) or next((path for path in beside if path.is_file()), None)

    def rows(self, name: str) -> list[list[str]]:
        """The words on each line of one of IAM's text tables; nothing if it is absent."""
        path = self.find(name)
        try:
            lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path else []
        except OSError as error:
            raise ScribalError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
        return [words for line in lines if len(words := line.split()) > 1 and not line.startswith("#")]
