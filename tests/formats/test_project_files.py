import json
from pathlib import Path

import pytest

from pivotmt.core.settings.files import FileSettings
from pivotmt.formats.folders import list_files
from pivotmt.formats.project_files import why_no_source

WORDINGS = json.dumps({"save": "Save", "blank": "can't be blank", "home": "https://example.org"})
CODES = json.dumps({"save": "save", "size": 3, "title": "My shop"})
CI = "on: push\njobs:\n  test:\n    steps:\n      - name: Run tests\n        run: npm test\n"


def why(folder, name, content=WORDINGS, **settings):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(content)
    return why_no_source(folder, Path(name), FileSettings(**settings), "eng_Latn")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, WORDINGS) for name in ("package.json", "locales/package.json", "_config.yml")),
        ("tsconfig.app.json", WORDINGS),
        ("ci/build.yml", CI),
        ("deploy.yml", "name: Deploy it\nsteps:\n  - name: Say hello\n    run: echo Hello\n"),
        ("config/database.yml", "default:\n  adapter: postgresql\n  log: DEBUG\n"),
        ("shop.json", CODES),
    ],
)
def test_settings_are_passed_over(tmp_path, name, content):
    assert "--column" in why(tmp_path, name, content)
    assert why(tmp_path, name, content, input_format="yaml") is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, CODES) for name in ("en.json", "en-GB/config.json", "app.en.json", "i18n/a.json")),
        ("shop.json", WORDINGS),
        ("shop.yml", "en:\n  size: 3\n  unit: km\n"),
        ("broken.json", "{"),
    ],
)
def test_messages_are_known_by_their_path_or_their_content(tmp_path, name, content):
    assert why(tmp_path, name, content) is None


def test_column_marks_only_the_files_that_have_it(tmp_path):
    assert why(tmp_path, "shop.json", CODES, column="title") is None
    assert why(tmp_path, "build.yml", CI, column="title")


@pytest.mark.parametrize("pattern", ["{}.json", "locales/{}/a.yml", "app_{}.arb", "post.{}.md"])
def test_the_same_file_in_another_language_is_no_source(tmp_path, pattern):
    assert why(tmp_path, pattern.format("pt-BR")) is None
    assert why(tmp_path, pattern.format("en")) is None
    assert pattern.format("en") in why(tmp_path, pattern.format("pt-BR"))


def test_installed_packages_are_not_entered(tmp_path):
    why(tmp_path, "node_modules/dog/README.md")
    [(path, reason)] = list_files(tmp_path, tmp_path / "out", any_name=False)
    assert path.name == "node_modules" and reason
