"""`--show-paths`: each path beside the result, and the view that decided each token."""

from rich.table import Table
from rich.text import Text

from ..core.records import Candidate, Segment, SentenceResult
from .terminal import stdout


def show_paths(segment: Segment) -> None:
    for sentence in segment.sentences:
        stdout.print(_paths(sentence))
        for candidate in sentence.candidates:
            is_chosen = (candidate.path, candidate.text) == (sentence.chosen, sentence.translation)
            if candidate.decisions and is_chosen:
                stdout.print(_decisions(candidate))


def _paths(sentence: SentenceResult) -> Table:
    table = Table("Path", "Through", "Translation", "Flags", title=sentence.source)
    shown = {sentence.source, *(candidate.via for candidate in sentence.candidates)}
    for view in sentence.views:
        if view.text not in shown:
            table.add_row(view.language, view.text, "", ", ".join(view.flags))
    for candidate in sentence.candidates:
        table.add_row(candidate.path, candidate.via, candidate.text, ", ".join(candidate.flags))
    table.add_section()
    table.add_row(f"→ {sentence.chosen}", "", sentence.translation, "", style="bold")
    return table


def _decisions(candidate: Candidate) -> Table:
    paths = list(candidate.decisions[0].probabilities)
    table = Table("Token", "Decided by", *paths, title=f"{candidate.path}, token by token")
    for decision in candidate.decisions:
        probabilities = decision.probabilities
        surest = max(paths, key=probabilities.__getitem__)
        cells = (Text(f"{probabilities[p]:.2f}", "bold" if p == surest else "") for p in paths)
        table.add_row(decision.token, surest, *cells)
    return table
