import json
import sys
from typing import NamedTuple

import pytest

from taskbus.cli.main import main


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def row(self, first_cell):
        return next(line.split() for line in self.out.splitlines() if line.split()[:1] == [first_cell])


@pytest.fixture
def run(bus, capsys, monkeypatch):
    """The command, in this process. It must exit with `code`."""
    monkeypatch.setenv("TASKBUS_URL", bus.url)
    monkeypatch.setenv("TASKBUS_KEY", bus.key)

    def run(line, *more, code=0):
        monkeypatch.setattr(sys, "argv", ["taskbus", *line.split(), *more])
        with pytest.raises(SystemExit) as end:
            main()
        outcome = Run(end.value.code, *capsys.readouterr())
        assert outcome.code == code, outcome
        return outcome

    yield run
