"""Before anything is translated: people's edits of the outputs go into `--memory`."""

from ..core.records import Entry
from ..formats.outputs import Output
from ..formats.tables.columns import list_names
from ..memory.corrections import Correction, save_corrections, sort_out
from ..storage.written_files import printable
from .assignment import Assignment
from .remembering import answer_for, corrections_in, find_forgotten_edits
from .updates import compare, look_at_output
from .work import Work


def learn_edits(work: Work) -> None:
    """The edits stay in their files whatever becomes of them here."""
    if not work.run.settings.memory:
        return
    corrections: dict[Correction, Assignment] = {}
    edited: list[tuple[Assignment, Output, list[str]]] = []
    for assignment, _ in work.due_files():
        with work.this_file_only(assignment.report):
            look_at_output(assignment)
            if assignment.digest is None or work.keeper.is_whole(assignment):
                continue
            if not (merge := compare(work.keeper, assignment, work.open(assignment))):
                continue
            memory = work.memory_for(assignment)
            assert memory is not None
            if forgotten := find_forgotten_edits(merge, memory):
                names = list_names([merge.output.units[key].name for key in forgotten])
                work.run.note(
                    f"The memory has lost edits of {printable(assignment.path)}, perhaps because "
                    f"an old copy was saved over it. It gets them again: {names}."
                )
            typed = (one for one in merge.records if one.revision and not one.is_past)
            work.typed.update((one.source, one.memory) for one in typed)
            keys = [key for key in merge.kept if merge.found_at(key) in merge.edits]
            keys = [key for key in keys if not merge.problems(key)]
            like = Entry(*assignment.direction, "", "", region=assignment.region)
            own = [one for key in keys for one in corrections_in(merge, key, like, memory)]
            if own:
                corrections |= dict.fromkeys(own, assignment)
                edited.append((assignment, merge.output, keys))
                assignment.report["edits"] = len(own)
    if corrections:
        _remember(work, corrections)
    for assignment, output, keys in edited:
        if memory := work.memory_for(assignment):
            answers = ((key, answer_for(memory, output, key)) for key in keys)
            work.typed.update((output.units[key].hash, answer.hash) for key, answer in answers)


def _remember(work: Work, corrections: dict[Correction, Assignment]) -> None:
    run, path = work.run, work.run.settings.memory
    assert path, "Edits are looked for only with a memory."
    if run.settings.dry_run:
        refused = sort_out(corrections)[1]
    else:
        refused = save_corrections(path, corrections, run.settings.encoding)
        run.library.forget_changed()
    for correction, reason in refused.items():
        where = f"{printable(corrections[correction].path)}, {correction.key}"
        run.note(f"{where}: the edit stays in the file, but is not in the memory. {reason}")
    verb = "would go" if run.settings.dry_run else "went"
    run.note(f"Edits that {verb} into {printable(path)}: {len(corrections) - len(refused):,}.")
