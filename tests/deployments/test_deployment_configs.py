"""A config's deployments are checked before a server starts."""

import shutil
import socket
from datetime import timedelta
from pathlib import Path

import pytest

from pivotmt import InputError, sync
from pivotmt.deployments.schedules import read_deployments

GOOD = {"name": '"a"', "command": '"translate"', "input": '"."', "out": '"out"'}
GOOD |= {"from": '"de"', "to": '"fr"'}


@pytest.fixture(autouse=True)
def no_analytics(monkeypatch):
    monkeypatch.setenv("DO_NOT_TRACK", "1")


def config_with(folder, **changes):
    lines = [f"{key} = {value}" for key, value in (GOOD | changes).items() if value]
    (folder / "c.toml").write_text("\n".join(["[[deployments]]", *lines]))
    return folder / "c.toml"


def test_the_example_is_valid_and_its_paths_follow_the_file(tmp_path):
    config = Path(shutil.copy(Path(__file__).parents[2] / "deployments/schedules.toml", tmp_path))
    (tmp_path / "inbox").mkdir()
    inbox, nightly, weekly, student = read_deployments(config, {})
    assert (student.command, student.arguments["input"]) == ("distil", str(tmp_path / "inbox"))
    assert (inbox.interval, inbox.arguments["out"]) == (
        timedelta(minutes=5),
        str(tmp_path / "outbox"),
    )
    assert (nightly.cron, nightly.timezone, weekly.command) == (
        "0 3 * * *",
        "Europe/Berlin",
        "select",
    )


def test_flags_beat_an_entry(tmp_path):
    [deployment] = read_deployments(config_with(tmp_path, beam="2"), {"beam": 3})
    assert deployment.arguments["beam"] == 3


def test_without_a_config_each_command_can_be_started_by_hand():
    deployments = read_deployments(None, {})
    commands = ["translate", "sync", "evaluate", "select", "distil"]
    assert [one.command for one in deployments] == commands
    assert not any(one.cron or one.interval for one in deployments)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": None}, "needs a name"),
        ({"name": '"a/b"'}, "needs a name"),
        ({"command": '"train"'}, "Set `command`"),
        ({"from": None}, "needs `from`"),
        ({"command": '"distil"', "epochs": "0"}, "Bad value for --epochs"),
        ({"out": "3"}, "needs `out`"),
        ({"to": '"Klingonish"'}, "Klingonish"),
        ({"input": '"nowhere"'}, "There is no .*nowhere"),
        ({"interval": "0"}, "Bad `interval`"),
        ({"interval": '"soon"'}, "Bad `interval`"),
        ({"interval": "5", "cron": '"* * * * *"'}, "not both"),
        ({"cron": '"61 * * * *"'}, "Bad `cron`"),
        ({"timezone": '"Mars/Olympus"'}, "Unknown `timezone`"),
        ({"stratgy": '"direct"'}, "Did you mean 'strategy'"),
        ({"strategy": '"magic"'}, "magic"),
        ({"command": '"evaluate"', "input": None, "from": None, "to": None}, "needs `corpus`"),
    ],
)
def test_a_bad_entry_is_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_deployments(config_with(tmp_path, **changes), {})


def test_a_port_in_use_gets_a_way_out(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.code == 2 and "--port" in result.err and "PREFECT_API_URL" in result.err


def test_a_sync_deployment_takes_the_configs_files(stand_in, tmp_path):
    files = '[[files]]\nsource = "en.json"\nfrom = "en"\nto = "de"\nout = "{lang}.json"\n'
    nightly = '[[deployments]]\nname = "a"\ncommand = "sync"\ncron = "0 3 * * *"\n'
    (config := tmp_path / "c.toml").write_text(files + nightly)
    with pytest.raises(InputError, match=r"Deployment 'a'.*no file or folder"):
        read_deployments(config, {})
    (tmp_path / "en.json").write_text('{"a": "One"}')
    [deployment] = read_deployments(config, {})
    sync(**deployment.arguments)
    assert (tmp_path / "de.json").exists() and (tmp_path / "pivotmt.lock").exists()
