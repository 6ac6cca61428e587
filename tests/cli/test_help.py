import pytest

from pivotmt.cli.app import build_app, run_command
from pivotmt.cli.options import given


@pytest.mark.parametrize(
    ("command", "own", "foreign"),
    [
        ("translate", "--llm-timeout", "--spbleu-model"),
        ("evaluate", "--spbleu-model", "--column"),
        ("score", "--metrics", "--beam"),
        ("select", "--pool", "--ranker"),
        ("train direct", "--epochs", "--lora-rank"),
        ("train llm", "--lora-rank", "--metrics"),
        ("cache forget", "--column", "--model"),
    ],
)
def test_help_shows_only_a_commands_own_options(command, own, foreign, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert run_command([*command.split(), "--help"]) == 0
    text = capsys.readouterr().out
    assert own in text and foreign not in text
    assert text.index("Common settings") < text.rindex(own)
    assert len(text.splitlines()) < 130


def test_hidden_flags_are_still_accepted():
    flags = ["doctor", "--beam", "2", "--no-split", "--pool", "en,fr", "--source-languages.a", "de"]
    _, bound, _ = build_app().parse_args(flags)
    assert given(bound.arguments["options"]) == {
        "beam": 2,
        "split": False,
        "pool": ("en", "fr"),
        "source_languages": {"a": "de"},
    }
