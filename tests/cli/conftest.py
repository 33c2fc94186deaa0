import json
import re
import shlex
from types import SimpleNamespace

import pytest
from markets import unsold

from comparand.cli import run


@pytest.fixture
def comparand(tmp_path, monkeypatch, capsys, market, homes, model):
    """Runs a command in a folder that holds sales.csv, homes.csv and model.comparand."""
    monkeypatch.chdir(tmp_path)
    market.drop("truth").head(400).write_csv("sales.csv")
    unsold(homes).head(50).write_csv("homes.csv")
    model.save("model.comparand")

    def call(line):
        status = run(shlex.split(line))
        out, err = capsys.readouterr()
        assert not re.search(r"[\ue000-\ue002]|\\ue00[0-2]", out + err), "an option was not worded"
        data = json.loads(out) if "--json" in line and not status else None
        return SimpleNamespace(status=status, out=out, err=err, data=data)

    return call
