import io
import os
import sys

import processes
import pytest
from rich.table import Table

from pivotmt.cli import terminal
from pivotmt.cli.app import build_app
from pivotmt.cli.options import given

HOSTILE = "a\x1b]0;title\x07b\x9b2Jc"


def is_harmless(text):
    return "]0;title" in text and not {"\x1b", "\x07", "\x9b"} & set(text)


class Screen(io.TextIOWrapper):
    def isatty(self):
        return True


def test_every_way_of_printing_is_defused(capsys):
    table = Table("Text")
    table.add_row(HOSTILE)
    ways = [print, terminal.stdout.print, terminal.show_error, terminal.watchers.Watchers().note]
    for show in [*ways, lambda _: terminal.stdout.print(table)]:
        with terminal.watching():
            show(HOSTILE + "\udce9")  # The last is a byte of a Latin-1 file name.
        assert is_harmless("".join(capsys.readouterr()))


@pytest.mark.parametrize("kind", [Screen, io.TextIOWrapper])
def test_a_document_is_defused_for_a_terminal_alone(kind, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := kind(io.BytesIO()))
    with terminal.watching():
        sys.stdout.buffer.write(f"{HOSTILE}\r\n".encode())
    written = stream.buffer.getvalue().decode()
    assert is_harmless(written) if kind is Screen else written == f"{HOSTILE}\r\n"


def test_a_files_name_cannot_drive_the_terminal(cli, write):
    path = write(HOSTILE, ["a"])
    assert is_harmless(cli("score", path, "--ref", path, "--to", "de").out)
    assert is_harmless(cli("score", f"{path}x", "--ref", path, "--to", "de").err)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["help", "score"])
def test_a_full_standard_output_is_one_message(command, write):
    path = write("a", ["a"])
    arguments = ["--help"] if command == "help" else ["score", path, "--ref", path, "--to", "de"]
    with open("/dev/full", "w") as full:
        result = processes.run(*arguments, stdout=full)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot write to standard output: No")


@pytest.mark.parametrize(
    "flags",
    [
        ["translate", "x", "--from", "de", "--to", "fr", "--utility", "x"],
        ["translate", "x", "--from", "de", "--to", "fr", "--source-languages", "fr"],
        ["evaluate", "--beam", "0"],
        ["evaluate", "--beam", "many"],
        ["train", "direct", "--from", "de", "--to", "fr", "--out", "x", "--epochs", "0"],
    ],
)
def test_a_bad_value_is_one_line_that_names_its_flag(cli, flags):
    result = cli(*flags)
    [message] = result.err.splitlines()
    assert result.code == 2 and flags[-2] in message and "pydantic" not in message


def test_source_languages_can_be_typed_as_pairs():
    _, bound, _ = build_app().parse_args(["doctor", "--source-languages", "*.fr.txt=fr"])
    assert given(bound.arguments["options"]) == {"source_languages": {"*.fr.txt": "fr"}}


def test_a_setting_may_name_a_file_in_latin_1(cli, write):
    path, config = write("a", ["a"]), write("caf\udce9.toml", [])
    assert cli("score", path, "--ref", path, "--to", "de", "--config", config).code == 0
