"""The import table of docs/architecture.md, and what an installed package holds."""

import ast
import re
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MAY_IMPORT = {
    "cli": {"flows", "report", "storage"},
    "flows": {"tasks", "report", "storage", "methods"},
    "tasks": {"methods", "engine"},
    "report": {"storage"},
    "storage": set(),
    "methods": {"engine"},
    "engine": set(),
    "core": set(),
}
ONLY_IN = {
    "prefect": {"flows", "tasks", "cli"},
    "duckdb": {"storage"},
    "torch": {"engine", "methods", "tasks"},
    "transformers": {"engine", "methods", "tasks"},
}
SQL = re.compile(r"\b(SELECT\b.+\bFROM|INSERT (OR \w+ )?INTO|DELETE FROM|CREATE (TABLE|VIEW))\b")


def imports_of(path):
    package = ".".join(["pivotmt", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_keep_to_the_table(folder):
    paths, wrong = list((ROOT / folder).rglob("*.py")), []
    for path in paths:
        for name in imports_of(path):
            library, part, *_ = [*name.split("."), ""]
            if library == "pivotmt":
                is_allowed = part in {folder, "core", *MAY_IMPORT[folder]}
            else:
                is_allowed = folder in ONLY_IN.get(library, {folder})
            wrong += [] if is_allowed else [f"{path.relative_to(ROOT)} imports {name}"]
    assert paths and not wrong


def test_only_storage_holds_sql():
    paths = [path for folder in MAY_IMPORT for path in (ROOT / folder).rglob("*.py")]
    holders = {path.relative_to(ROOT).parts[0] for path in paths if SQL.search(path.read_text())}
    assert holders == {"storage"}


def test_every_package_is_listed_for_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {path.parent for folder in MAY_IMPORT for path in (ROOT / folder).rglob("*.py")}
    found = {".".join(["pivotmt", *folder.relative_to(ROOT).parts]) for folder in folders}
    assert set(settings["tool"]["setuptools"]["packages"]) == found | {"pivotmt"}
