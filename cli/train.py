"""`pivotmt train direct|distil|ranker|fid|trice|llm`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ..core.settings.training import TrainingSettings
from ..core.training import USES, Method, StudentComparison
from ..flows.start import with_tracking
from ..training.comparison_table import comparison_table
from ..training.train import train
from .options import AsJson, Options, Source, Summary, Target, given, with_settings
from .tables import show_tables
from .terminal import show_summary

_METHODS: dict[Method, str] = {
    "direct": "Fine-tune the translation model on one direction.",
    "distil": "Teach one direct hop what auto makes of your untranslated text.",
    "fid": "Train Fusion-in-Decoder to merge the top k candidates.",
    "trice": "Train TRICE to improve the direct candidate.",
    "llm": "Tune a language model with LoRA, to merge candidates or to translate.",
}


def _command_for(method: Method) -> Callable[..., None]:
    @with_settings(f"train {method}")
    def run(
        *,
        source: Source,
        target: Target,
        out: Annotated[Path, Parameter(help="The folder for the model and its checkpoint.")],
        training: TrainingSettings | None = None,
        summary: Summary = None,
        as_json: AsJson = False,
        options: Options = None,
    ) -> None:
        settings = given(options) | given(training)
        result = with_tracking(train)(
            method, source=source, target=target, out=out, summary=summary, **settings
        )
        show_summary(result.summary)
        if as_json:
            print(json.dumps(result.card, indent=2))
        elif (card := result.card) and card["comparison"]:
            show_tables([comparison_table(StudentComparison(**card["comparison"]))])
            print(
                f"Use the folder with: --direct-model {out}, and --strategy direct or --effort low"
            )
        elif card:
            use = USES["llm-direct" if card["settings"].get("task") == "translate" else method]
            print(f"Validation BLEU {card['validation']['bleu']:.2f}. Use it with: {use} {out}")

    return run


@with_settings("train ranker")
def _ranker(
    *,
    source: Source,
    target: Target,
    corpus: Annotated[str, Parameter(name="--train", help="A corpus with references.")],
    out: Annotated[Path, Parameter(help="The JSON file for the weights.")],
    summary: Summary = None,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    places = {"train": corpus, "out": out, "summary": summary}
    result = with_tracking(train)(
        "ranker", source=source, target=target, **places, **given(options)
    )
    show_summary(result.summary)
    if as_json:
        print(json.dumps(result.card, indent=2))
    elif card := result.card:
        for name in ("default", "fitted"):
            scores = card["cross_validation"][name]
            print(f"With the {name} weights: BLEU {scores['bleu']}, chrF++ {scores['chrf++']}")
        outcome = "a gain" if card["learnt"] else "no gain, so the file holds the default weights"
        print(f"Cross-validation shows {outcome}. Use it with: --ranker {out}")


command = App(
    name="train", help="Fine-tune or distil the direct model, or train a merger or ranker."
)
command.command(_ranker, name="ranker", help="Fit the weights of auto's score to one direction.")
for _method, _help in _METHODS.items():
    command.command(_command_for(_method), name=_method, help=_help)
