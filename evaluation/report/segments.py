"""The segments that the page shows: the worst of each direction, and those that got worse."""

from collections.abc import Sequence

from ...core.evaluation import Comparison, SystemRecord
from ...core.languages import CODES
from ...core.records import DIRECT, Json, base_path
from ...storage.database import Database
from ...storage.evaluations import StoredRun, segment_details
from .labels import direction_label, path_label
from .tables import grouped

# The limit on systems × segments. About 15 MB with pivot texts, which a browser opens quickly.
_MOST_OUTPUTS = 25_000


def worst_segments(database: Database, run: StoredRun, most: int | None) -> list[Json]:
    """For each direction, the data of the searchable view."""
    if most is None:
        most = max(_MOST_OUTPUTS // max(len(run.systems), 1), 20)
    directions = grouped(run.systems, lambda record: record.direction)
    return [_direction(database, run, records, most) for records in directions.values()]


def _direction(
    database: Database, run: StoredRun, records: Sequence[SystemRecord], most: int
) -> Json:
    direction = records[0].direction
    source, target = direction.split(":")
    lead = next(score for score in run.scores if score.metric == records[0].lead_metric)
    sign = -1 if lead.lower_is_better else 1
    columns = zip(*(record.segment_scores for record in records), strict=True)
    lowest = [min(sign * score for score in scores) for scores in columns]
    positions = sorted(range(len(lowest)), key=lowest.__getitem__)[:most]
    details = segment_details(database, run.id, direction, positions)
    segments = []
    for position in positions:
        stored = [details[key] for one in records if (key := (one.system, position)) in details]
        if len(stored) == len(records):  # `cache prune` and `cache forget` remove outputs.
            outputs = [
                _output(one, record.segment_scores[position], source)
                for record, one in zip(records, stored, strict=True)
            ]
            texts = {side: stored[0][side] for side in ("source", "reference")}
            segments.append({"line": position + 1, **texts, "outputs": outputs})
    return {
        "label": direction_label(direction),
        "source": source,
        "target": target,
        "metric": lead.label,
        "sign": sign,
        "systems": [record.system for record in records],
        "total": len(lowest),
        "segments": segments,
    }


def _output(details: Json, score: float, source: str) -> Json:
    """A system's translation, with what each path made of the segment."""
    paths = [path for sentence in details["sentences"] for path in _paths(sentence, source)]
    return {
        "text": details["translation"],
        "score": score,
        "flags": details["flags"],
        "paths": paths,
    }


def _paths(sentence: Json, source: str) -> list[Json]:
    """One entry for each path: its view `via` in the pivot `language`, and its own `texts`."""
    paths: dict[str, Json] = {}

    def entry(path: str) -> Json:
        language = path if path in CODES else None
        new = {
            "name": path_label(path),
            "language": language,
            "via": None,
            "flags": [],
            "texts": [],
        }
        return paths.setdefault(path, new)

    for view in sentence["views"]:
        if view["language"] == source:
            entry(DIRECT)
        else:
            entry(view["language"]).update(via=view["text"], flags=view["flags"])
    candidates = sentence["candidates"]
    for candidate in candidates:
        is_the_output = len(candidates) == 1 and candidate["text"] == sentence["translation"]
        if candidate["via"]:
            entry(base_path(candidate["path"]))["via"] = candidate["via"]
        if not is_the_output:
            is_chosen = candidate["path"] == sentence["chosen"]
            text = {"text": candidate["text"], "flags": candidate["flags"], "chosen": is_chosen}
            entry(base_path(candidate["path"]))["texts"].append(text)
    return list(paths.values())


def worse_segments(database: Database, run: StoredRun) -> list[tuple[Comparison, list[Json]]]:
    """Each comparison with segments that got worse, and those segments then and now."""
    return [(one, _then_and_now(database, run, one)) for one in run.comparisons if one.worse]


def _then_and_now(database: Database, run: StoredRun, comparison: Comparison) -> list[Json]:
    system, direction, worse = comparison.system, comparison.direction, comparison.worse
    now = segment_details(database, run.id, direction, [one.position for one in worse])
    then = segment_details(
        database, comparison.previous_run, direction, [one.previous_position for one in worse]
    )
    return [
        {
            "scores": one,
            "now": now[system, one.position],
            "then": then[system, one.previous_position],
        }
        for one in worse
        if (system, one.position) in now and (system, one.previous_position) in then
    ]
