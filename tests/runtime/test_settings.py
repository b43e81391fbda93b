import os
from pathlib import Path

import pytest

from taskbus.model.errors import SetupError
from taskbus.runtime.settings import load_settings
from tests.support.processes import refusal


@pytest.fixture(autouse=True)
def _no_outside_settings(folder, monkeypatch):
    monkeypatch.chdir(folder)
    for name in [name for name in os.environ if name.startswith("TASKBUS_")]:
        monkeypatch.delenv(name)


def test_defaults():
    settings = load_settings()
    assert (settings.host, settings.port, settings.redis_url) == ("127.0.0.1", 8000, None)


def test_an_option_beats_a_variable_which_beats_the_file(monkeypatch):
    Path("taskbus.toml").write_text("port = 1\nprocesses = 3")
    assert load_settings().port == 1
    monkeypatch.setenv("TASKBUS_PORT", "2")
    assert load_settings(port=None).port == 2
    assert (load_settings(port=0).port, load_settings(port=0).processes) == (0, 3)


def test_a_named_file_places_the_data_folder_beside_itself(folder, monkeypatch):
    config = folder / "etc/other.toml"
    config.parent.mkdir()
    config.write_text('data-dir = "data"')
    assert load_settings(config).data_dir == folder / "etc/data"
    monkeypatch.setenv("TASKBUS_CONFIG", str(config))
    assert load_settings().data_dir == folder / "etc/data"


@pytest.mark.parametrize(
    ("text", "named"),
    [("prot = 1", "prot"), ("port = 65536", "port"), ("processes = 0", "processes"), ("port = ", "line 1")],
)
def test_a_bad_file_names_the_fault(text, named):
    Path("taskbus.toml").write_text(f"{text}\n")
    with pytest.raises(SetupError, match=named):
        load_settings()


def test_the_command_refuses_bad_settings_before_it_makes_anything(folder):
    assert "missing.toml" in refusal(folder, "serve", "--config", "missing.toml")
    message = refusal(folder, "serve", TASKBUS_PORT="eighty", TASKBUS_ADMIN_KEY="top secret")
    assert "port" in message and "admin_key" in message and "top secret" not in message
    assert list(folder.iterdir()) == []
