"""A researcher's own strategy, ranker, metric or MBR utility, named as `FILE.py:CLASS`."""

import ast
import math
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from ..core.errors import InputError
from ..core.merging_recipes import PluginRecipe
from ..core.plugins import imported_files
from ..core.recipes import digest

Role = Literal["ranker", "metric", "utility", "strategy"]

_fingerprints: dict[str, str] = {}
"""For each file, the version that this process loaded last."""


def is_plugin(name: str) -> bool:
    return name.rpartition(":")[0].endswith(".py") or name.endswith(".py")


def plugin_recipe(name: str, role: Role) -> PluginRecipe:
    """Reads the file without running it: a cached run must not import what the file does."""
    whole = f"{name}:{role.title()}" if name.endswith(".py") else name
    file, _, class_name = whole.rpartition(":")
    path = Path(file).expanduser().resolve()
    try:
        code = decode_source(path.read_bytes())
        ast.parse(code, str(path))
        imported = imported_files(path)
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"Cannot read the {role} in {file}: {error}") from None
    if not class_name.isidentifier() or class_name not in code:
        raise InputError(f"{file} has no class {class_name!r}. Name the {role} as FILE.py:CLASS.")
    return PluginRecipe(
        class_name=class_name,
        fingerprint=digest(code + "".join(map(repr, imported.values()))).hex(),
        code=code,
        path=str(path),
        imported=tuple(map(str, imported)),
    )


def is_lower_better(recipe: PluginRecipe) -> bool:
    """Whether the class says `lower_is_better = True`. This too does not run the file."""
    return any(
        re.fullmatch(r"lower_is_better(: \S+)? = True", ast.unparse(statement))
        for node in ast.walk(ast.parse(recipe.code))
        if isinstance(node, ast.ClassDef) and node.name == recipe.class_name
        for statement in node.body
    )


class Plugin:
    """A user's object, whose faults become errors that name it. `name` may be its file."""

    def __init__(self, instance: Any, name: str, role: Role) -> None:
        self.instance, self.name, self.role = instance, name, role

    @classmethod
    def load(cls, recipe: PluginRecipe, role: Role) -> "Plugin":
        """Runs the code that was hashed, even if the file has since changed or is out of reach."""
        _unload_imports(recipe)
        module = ModuleType(f"pivotmt_plugin_{recipe.fingerprint}")
        module.__file__ = recipe.path
        sys.modules[module.__name__] = module
        if (folder := str(Path(recipe.path).parent)) not in sys.path:
            sys.path.append(folder)
        plugin = cls(None, recipe.path, role)
        with plugin._explained():
            exec(compile(recipe.code, recipe.path, "exec"), module.__dict__)
            plugin.instance = getattr(module, recipe.class_name)()
        return plugin

    def score(self, sources: list[str], texts: list[str], *more: Any) -> list[float]:
        with self._explained():
            scores = [float(score) for score in self.instance.score(sources, texts, *more)]
        if len(scores) != len(texts) or not all(map(math.isfinite, scores)):
            raise InputError(
                f"The {self.role} in {self.name} must return one finite number for each candidate. "
                f"For {len(texts)} candidates it returned {len(scores)}, beginning {scores[:3]}."
            )
        return scores

    def translate(self, sources: list[str], *more: Any) -> list[str]:
        with self._explained():
            texts = list(self.instance.translate(sources, *more))
        if len(texts) != len(sources) or not all(isinstance(text, str) for text in texts):
            raise InputError(
                f"The strategy in {self.name} must return a list with one string for each source."
            )
        return texts

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == self.name]
            cause = f"{type(error).__name__}: {error}"
            if lines:
                raise InputError(f"{self.name}, line {lines[-1]}, raised {cause}") from error
            method = "translate" if self.role == "strategy" else "score"
            more = ", references" if self.role in ("metric", "utility") else ""
            raise InputError(
                f"Cannot use the {self.role} in {self.name} ({cause}). Its class takes no "
                f"arguments, and has {method}(self, sources, candidates, source_language, "
                f"target_language{more})."
            ) from error


def _unload_imports(recipe: PluginRecipe) -> None:
    """After an edit, Python would go on using the modules that the earlier version imported."""
    if _fingerprints.setdefault(recipe.path, recipe.fingerprint) != recipe.fingerprint:
        _fingerprints[recipe.path] = recipe.fingerprint
        for name, module in list(sys.modules.items()):
            if isinstance(module, ModuleType) and vars(module).get("__file__") in recipe.imported:
                del sys.modules[name]


load_plugin = cache(Plugin.load)
