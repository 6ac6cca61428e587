"""`translate` for a data set: divide it into units, do those that are due, and join the results."""

import contextlib
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from ..core.arguments import is_path
from ..core.errors import InputError
from ..core.languages import language_name, resolve_direction
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import revise
from ..core.settings.unused import Use, flag
from ..formats.shards.data_set import DataSet, find_data_set
from ..guards.source_language import doubt_about
from ..pipeline.plan import SELECTED
from ..pipeline.results import (
    Translation,
    as_destination,
    check_outputs,
    finish,
    optional_file,
    write_details,
)
from ..pipeline.run import NewRun, Run
from ..pipeline.strategies import check_strategy
from ..pipeline.translator import Translator
from ..storage.atomic import atomic_write, is_stream
from ..storage.marks import Tally
from ..storage.memory_database import IN_MEMORY
from ..storage.places import Place
from ..storage.written_files import printable
from .destinations import products_of
from .division import (
    Unit,
    check_columns,
    detect_language,
    for_each,
    sample_text,
    share_of,
    units_of,
)
from .driver import Driver, Job
from .ledger import Ledger
from .rows import Target
from .unit import Output
from .worker import check_plans, recipe_of

_FOR_DOCUMENTS = "delimiter", "skip_rows", "header", "escape_formulas", "unwrap", "source_languages"

logger = logging.getLogger("pivotmt")


def translate_data_set(
    new_run: NewRun,
    settings: Settings,
    input: object,
    out: object,
    source: str | None,
    targets: Mapping[str, str],
    beside: dict[str, Path | None],
    overwrite: bool,
) -> Translation:
    """`targets` has each code by its spelling, and `beside` the files of details and summary."""
    check_strategy(settings.strategy)
    if settings.shard and settings.db is None:  # Many jobs at once may share a home folder.
        settings = revise(settings, db=IN_MEMORY)
    with _input(input) as in_place, _output(out) as out_place:
        data_set = find_data_set(in_place, settings.input_format)
        own = [Target(*pair) for pair in targets.items()]
        products = products_of(data_set, own, out_place, settings)
        written = [
            one.place.local for product in products for one in product.destinations if one.kind
        ]
        check_outputs(
            settings, [*(shard.place.local for shard in data_set.shards), *written], **beside
        )
        units = units_of(data_set, settings)
        mine = share_of(units, settings.shard)
        ledgers = [Ledger(product, mine) for product in products]
        run = new_run("translate", settings)
        _check_settings(
            run, has_details=bool(beside["details"]), is_piped=input == "-" or not is_path(out)
        )
        source = _check_input(run, data_set, mine, ledgers, source)
        check_plans(Translator.within(run), source, own)

        arrow = f"{source[:3]}→{'+'.join(target.code[:3] for target in own)}"
        parameters = {
            "input": None if input == "-" else printable(data_set.place),
            "out": printable(out_place) if is_path(out) else None,
            "source": source,
            "target": ",".join(targets),
        }
        with run.recorded(printable(f"translate {in_place.name} {arrow}"), parameters):
            translator = _with_pivots_settled(run, source, own)
            driver = Driver(run, translator, source)
            for ledger in ledgers:
                ledger.recipe = recipe_of(translator, source, ledger.product.targets)
                if not beside["details"]:  # That needs every text. The cache has the rows.
                    ledger.find_finished()
            jobs, blocked = _jobs(run, mine, ledgers, overwrite)
            with optional_file(run, beside["details"]) as details:
                for job, made in driver.do(jobs, details and partial(write_details, details)):
                    marks = dict(zip((one.product for one in job.outputs), made, strict=True))
                    for ledger in ledgers:
                        if mark := marks.get(ledger.product):
                            ledger.finished[job.unit.name] = mark
            for ledger in ledgers if not settings.dry_run else []:
                with ledger.product.kept.place.explained("write"):
                    ledger.join(run)
                    ledger.tidy(run, data_set, units)
            _report(run, driver, ledgers, len(mine), len(jobs), blocked)
            finish(run, beside["summary"])
    summary = run.summary()
    return Translation(summary, targets={typed: Translation(summary) for typed in targets})


@contextlib.contextmanager
def _input(input: object) -> Iterator[Place]:
    if input is None:
        raise InputError("--shard, --rejects, --quality-columns and addresses are not for --text.")
    if input != "-":
        yield Place.of(input, "input")
        return
    with tempfile.TemporaryDirectory() as folder:
        with open(path := Path(folder, "standard input.jsonl"), "wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield Place.of(path, "input")


@contextlib.contextmanager
def _output(out: Any) -> Iterator[Place]:
    """A stream gets JSON Lines, once all rows are done."""
    if out is None:
        raise InputError("A data set needs `out`. For rows in memory, see translate_dataset.")
    if is_path(out) and not ((path := Place.of(out, "--out").local) and is_stream(path)):
        yield Place.of(out, "--out")
        return
    stream = as_destination(out)
    opened = atomic_write(stream) if isinstance(stream, Path) else contextlib.nullcontext(stream)
    with tempfile.TemporaryDirectory() as folder, opened as file:
        try:
            yield Place.of(path := Path(folder, "rows.jsonl"), "--out")
        finally:
            _copy(Path(folder, "rows.jsonl"), file)


def _copy(path: Path, stream: BinaryIO | None) -> None:
    if stream and path.exists():
        with path.open("rb") as rows:
            shutil.copyfileobj(rows, stream)


def _check_settings(run: Run, has_details: bool, is_piped: bool) -> None:
    settings = run.settings
    given = (n for n in _FOR_DOCUMENTS if getattr(settings, n) != Settings.model_fields[n].default)
    run.note_unused(Use(flag(name), False, "It is not for data sets.") for name in given)
    if run.runner.workers.are_local:
        return
    if has_details:
        raise InputError("Ray's workers send no text back for --details. Try --quality-columns.")
    if is_piped:
        raise InputError("Ray's workers read and write files, not pipes. Name the input and --out.")
    if settings.max_llm_tokens is not None:
        raise InputError(
            "Ray's workers cannot share the cap of --max-llm-tokens. An LLM needs no workers: "
            "leave out Ray, and raise --llm-concurrency."
        )


def _check_input(
    run: Run, data_set: DataSet, units: Sequence[Unit], ledgers: list[Ledger], source: str | None
) -> str:
    """Check the columns of the shards that no run has read yet. Gives the source language."""
    settings, targets = run.settings, [one for ledger in ledgers for one in ledger.product.targets]
    columns = targets[0].columns(settings)
    unseen = (unit for unit in units if not all(ledger.has_seen(unit) for ledger in ledgers))
    new = list(dict.fromkeys(unit.shard for unit in unseen))
    for warning in check_columns(new, columns, settings.encoding):
        run.note(printable(warning))
    if others := data_set.others:
        named = ", ".join(others[:5]) + ", ..." * bool(others[5:])
        logger.info(printable(f"Files that are no shards are left out: {named}."))
    if source is None:
        source = detect_language(data_set, columns, settings.encoding)
        run.note(f"The data set's language was taken to be {language_name(source)} ({source}).")
        for target in targets:
            resolve_direction(source, target.code)
    elif doubt := doubt_about(
        str(data_set.place), sample_text(new, columns, settings.encoding), source
    ):
        run.note(printable(doubt))
    return source


def _with_pivots_settled(run: Run, source: str, targets: Sequence[Target]) -> Translator:
    """`--pivots selected` is settled once, here, and not by each worker."""
    translator = Translator.within(run)
    if run.runner.workers.are_local or SELECTED not in (run.settings.pivots or ()):
        return translator
    if targets[1:]:
        raise InputError("On Ray, --pivots selected takes one target at a time. Run each apart.")
    plan = targets[0].prepared(translator, source).ready.plan
    return Translator.within(run, revise(run.settings, pivots=plan.paths))


def _jobs(
    run: Run, units: Sequence[Unit], ledgers: list[Ledger], overwrite: bool
) -> tuple[list[Job], list[Place]]:
    """The units that are due, and the files that stand in the way of others."""
    due: dict[str, Job] = {}
    blocked = []
    for ledger in ledgers:
        own = [unit for unit in units if unit.name not in ledger.finished]
        obstacles = [None] * len(own) if overwrite else for_each(ledger.in_the_way, own)
        for unit, file in zip(own, obstacles, strict=True):
            if file:
                blocked.append(file)
                run.note(f"{file} holds someone's work, so it stays. --overwrite copies it aside.")
            else:
                job = due.setdefault(unit.name, Job(unit, []))
                job.outputs.append(Output(ledger.product, ledger.recipe))
    return list(due.values()), blocked


def _report(
    run: Run, driver: Driver, ledgers: list[Ledger], units: int, due: int, blocked: list[Place]
) -> None:
    tallies = [ledger.tally() for ledger in ledgers]
    whole, first = sum(tallies, Tally()), tallies[0]
    news: Json = {
        "units": units,
        "units_due": due,
        **driver.news(),
        "failed": sorted(driver.failed),
    }
    run.extras["data_set"] = news | whole.model_dump(exclude={"problems"})
    done = f"{news['units_done']:,} {'to do' if run.settings.dry_run else 'done'}"
    logger.info(
        f"Units: {done} of {units:,}. Rows: {whole.rows:,}, {whole.flagged_rows:,} flagged."
    )
    for problem in first.problems:
        run.note(printable(problem))
    for ledger in ledgers if not run.settings.target_column else []:
        for name, mark in ledger.finished.items():
            if mark.tally.rows and not mark.tally.texts:
                run.note(printable(f"{name} has no text to translate in --column."))
    faults = {
        "Units that failed": len(driver.failed),
        "Outputs that may not be replaced": len(blocked),
        "Bad rows, which are left out": first.bad_rows,
        "Flagged rows, with --strict": whole.flagged_rows * run.settings.strict,
    }
    if found := [f"{name}: {count:,}." for name, count in faults.items() if count]:
        run.verdict = run.verdict or f"{' '.join(found)} All else is done, and a rerun keeps it."
