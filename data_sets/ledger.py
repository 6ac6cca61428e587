"""What the marks say is finished in one product, and completing it once its units are done."""

from collections.abc import Sequence
from functools import partial
from io import BytesIO

from ..core.recipes import digest
from ..formats.shards.data_set import DataSet
from ..formats.shards.descriptions import CARD, Changes, saved_files, written_card
from ..pipeline.run import Run
from ..storage import marks
from ..storage.marks import Mark, Tally
from ..storage.places import Place
from .destinations import NOT_SHARED, Destination, Product
from .division import Unit, for_each


class Ledger:
    def __init__(self, product: Product, units: Sequence[Unit]) -> None:
        """`units` are those that this run is to do. Their marks are read now."""
        self.product, self._units, self.recipe = product, units, ""
        self._whole_input = digest(repr([(unit.name, unit.input) for unit in units])).hex()
        files = [one.file_of(unit) for one in product.destinations for unit in units]
        files += [one.place for one in product.destinations if one.kind]
        with product.kept.place.explained("read"):
            self._marks = dict(zip(files, for_each(marks.read_mark, files), strict=True))
        self._joined: list[Destination] = []
        self.finished: dict[str, Mark] = {}
        """By each unit's name."""

    def has_seen(self, unit: Unit) -> bool:
        """Whether an earlier run read this unit with the same columns."""
        kept = self.product.kept
        is_in_whole = kept.kind and self._marks[kept.place].input == self._whole_input
        return bool(is_in_whole) or self._marks[kept.file_of(unit)].input == unit.input

    def find_finished(self) -> None:
        def is_finished(unit: Unit) -> bool:
            apart = (one for one in self.product.destinations if one not in self._joined)
            return all(self._stands(one.file_of(unit), unit.input) for one in apart)

        with self.product.kept.place.explained("read"):
            files = (one for one in self.product.destinations if one.kind)
            self._joined = [one for one in files if self._stands(one.place, self._whole_input)]
            for unit, yes in zip(self._units, for_each(is_finished, self._units), strict=True):
                if yes:
                    self.finished[unit.name] = self._marks[self.product.kept.file_of(unit)]

    def in_the_way(self, unit: Unit) -> Place | None:
        """A file in an output folder that someone else wrote or changed."""
        files = (one.file_of(unit) for one in self.product.destinations if not one.kind)
        with self.product.kept.place.explained("read"):
            return next(
                (one for one in files if marks.holds_others_work(one, self._marks[one])), None
            )

    def tally(self) -> Tally:
        """Of all finished units, whichever run did them."""
        if self.product.kept in self._joined:
            return self._marks[self.product.kept.place].tally
        own = (self.finished[unit.name] for unit in self._units if unit.name in self.finished)
        return sum((mark.tally for mark in own), Tally())

    def join(self, run: Run) -> None:
        """Write each single file. One with the kept rows appears only when all units are done."""
        done = [unit for unit in self._units if unit.name in self.finished]
        is_whole = len(done) == len(self._units)
        if self.product.kept.kind and not is_whole:
            run.note(f"{self.product.kept.place} is not written until every unit is done.")
            return
        is_final = is_whole and all(mark.recipe for mark in self.finished.values())
        mark = Mark(input=self._whole_input, recipe=self.recipe * is_final, tally=self.tally())
        for one in self.product.destinations:
            if one.kind and one not in self._joined:
                work = partial(one.join, done, mark)
                if not run.runner.workers.are_local and run.runner.workers.slots:
                    work = partial(run.runner.workers.run, work)
                if copy := run.runner.call("join", one.place.name, work):
                    run.note(f"{one.place} held someone's work, which is now in {copy}.")
        # Parts stay while a later run may need some of them, as a folder's may for a new shard.
        if self.product.kept.kind and is_final:
            for one in self.product.destinations:
                if one.kind:
                    one.folder.remove()

    def tidy(self, run: Run, data_set: DataSet, units: Sequence[Unit]) -> None:
        """Make each output folder one data set. `units` are all, and not only this run's."""
        parts: dict[str, list[str]] = {}
        for unit in units:
            parts.setdefault(unit.shard.name, []).append(unit.name)
        for folder in (one for one in self.product.destinations if not one.kind):
            current = {folder.file_of(unit) for unit in units}
            marked = set(marks.marked_files(folder.place))
            if any(folder.place / name not in marked for name in self.finished):
                run.verdict = f"Finished units are missing from {folder.place}. {NOT_SHARED}"
            for file in marked - current:
                self._drop_if_stale(run, file, parts, data_set.is_folder)
            self._describe(run, folder, data_set, parts, units)

    def _describe(
        self,
        run: Run,
        folder: Destination,
        data_set: DataSet,
        parts: dict[str, list[str]],
        units: Sequence[Unit],
    ) -> None:
        """Write the files that tell `datasets` how to open the folder."""
        is_kept = folder is self.product.kept
        is_wider = run.settings.target_column or run.settings.quality_columns or not is_kept
        made_from = repr([self.recipe, str(folder.place), [unit.input for unit in units]])
        changes = Changes(parts, digest(made_from).hex(), bool(is_wider))
        files = dict(saved_files(data_set.saved, changes))
        card = folder.place / CARD  # People write their own cards, and those stay.
        if data_set.card and is_kept and not marks.holds_others_work(card, marks.read_mark(card)):
            files[CARD] = written_card(data_set.card, changes)
        for name, content in files.items():
            file = folder.place / name
            if file.state() is not None and file.read() == content:
                continue
            if copy := marks.publish(file, BytesIO(content), Mark(), is_shard=True):
                run.note(f"{file} held someone's work, which is now in {copy}.")

    def _stands(self, file: Place, input: str) -> bool:
        mark = self._marks[file]
        return (mark.input, mark.recipe) == (input, self.recipe) and marks.stands(file, mark)

    def _drop_if_stale(
        self, run: Run, file: Place, parts: dict[str, list[str]], warns: bool
    ) -> None:
        """A shard that has changed its size has other parts now, and the old would repeat rows."""
        if not (mark := marks.read_mark(file)).shard:
            return
        if mark.shard in parts and not marks.holds_others_work(file, mark):
            marks.withdraw(file)
        elif (warns or mark.shard in parts) and file.state() is not None:
            run.note(
                f"{file} was made from rows that are not in the input. Delete it if it is stale."
            )
