"""Published scores: a TSV file with the columns `direction`, `metric`, and one for each system."""

import math
from pathlib import Path
from typing import TypeAlias

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..formats import read_lines

Published: TypeAlias = dict[tuple[str, str, str], float]
"""By system, direction and metric."""


def read_published(path: Path) -> Published:
    """Lines that begin with `#` are comments, and an empty cell means no figure."""
    rows = [
        (number, line.split("\t"))
        for number, line in enumerate(read_lines(path), 1)
        if line.strip() and not line.startswith("#")
    ]
    if not rows or rows[0][1][:2] != ["direction", "metric"]:
        raise InputError(
            f"{path} must begin with the tab-separated columns direction, metric and each system."
        )
    systems = rows[0][1][2:]
    published: Published = {}
    for number, cells in rows[1:]:
        try:
            direction, metric, *values = cells
            source, target = map(resolve_language, direction.split(":"))
            for system, value in zip(systems, values, strict=False):
                if value.strip() and math.isfinite(float(value)):
                    published[system, f"{source}:{target}", metric] = float(value)
        except (ValueError, InputError) as error:
            raise InputError(
                f"Line {number} of {path} is not a direction such as af:hr, a metric and numbers: "
                f"{error}"
            ) from error
    return published
