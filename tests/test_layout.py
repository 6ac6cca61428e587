"""The import table of docs/architecture.md, and what an installed package holds."""

import ast
import graphlib
import re
import tomllib
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Each row may import only the rows below it.
ROWS = [
    ["cli", "web"],
    ["deployments"],
    ["flows"],
    ["tasks"],
    ["files", "evaluation", "training"],
    ["data_sets"],
    ["pipeline"],
    ["models", "memory"],
    ["formats"],
    ["storage", "engine", "guards"],
    ["text"],
    ["core"],
]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}
# The one import inside a row: the command that starts the service.
STARTS_THE_SERVICE = ("cli.web", "web.server")
ONLY_IN = {
    "fastapi": {"web"},
    "prefect": {"deployments", "flows", "tasks"},
    "duckdb": {"storage"},
    "torch": {"engine", "models", "training"},
    "transformers": {"engine", "models", "training"},
}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in ROW_OF
    for path in (ROOT / folder).rglob("*.py")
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


def enclosing(name, known):
    """The longest of the `known` dotted names that `name` begins with."""
    while name and name not in known:
        name = name.rpartition(".")[0]
    return name


def own_imports(module):
    names = (name for name in imports_of(FILES[module]) if name.startswith("pivotmt."))
    return {enclosing(name.removeprefix("pivotmt."), FILES) for name in names} - {module}


def test_imports_go_down_the_table():
    wrong = [
        f"{module} imports {name}"
        for module in FILES
        for name in own_imports(module)
        for own, other in [(enclosing(module, ROW_OF), enclosing(name, ROW_OF))]
        if own != other and ROW_OF[own] >= ROW_OF[other] and (module, name) != STARTS_THE_SERVICE
    ]
    assert not wrong


def test_heavy_libraries_stay_in_their_folders():
    wrong = [
        f"{module} imports {name}"
        for module, path in FILES.items()
        for name in imports_of(path)
        for folder, library in [(module.partition(".")[0], name.partition(".")[0])]
        if folder not in ONLY_IN.get(library, {folder})
    ]
    assert not wrong


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions and for types alone count too."""
    graph = {module: own_imports(module) for module in FILES}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(FILES)


def test_only_storage_holds_sql():
    paths = FILES.values()
    holders = {path.relative_to(ROOT).parts[0] for path in paths if SQL.search(path.read_text())}
    assert holders == {"storage"}


def test_every_package_is_listed_for_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {path.parent for path in FILES.values()}
    found = {".".join(["pivotmt", *folder.relative_to(ROOT).parts]) for folder in folders}
    assert set(settings["tool"]["setuptools"]["packages"]) == found | {"pivotmt"}
