import json
import shlex
from pathlib import Path

import pytest
from samples import as_inkml, line, write

from scribal.cli import main


@pytest.fixture
def run(capsys):
    """Runs a command and gives its JSON or, on exit 2, its error. `run.notes` is the last one's standard error."""

    def call(command, status=0):
        ended = main([*shlex.split(command), "--json"])
        output = capsys.readouterr()
        assert ended == status, output.err
        call.notes = output.err
        return output.err if status == 2 else json.loads(output.out)

    return call


@pytest.fixture
def jot():
    """Writes a line by a synthetic writer as a pen file, which is far quicker to describe than a page."""
    return lambda path, writer, sheet=0, number=0: write(path, as_inkml(line(writer, sheet, number)))


@pytest.fixture
def known(run, jot):
    """`known/<writer>/<sheet>.inkml`, enrolled in the gallery `g`."""
    for number, writer in enumerate(("anna", "ben", "cleo")):
        for sheet in range(2):
            jot(f"known/{writer}/{sheet}.inkml", number, sheet)
    run("enroll known --gallery g")
    return Path("g")
