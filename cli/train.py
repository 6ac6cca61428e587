"""`pivotmt train direct|fid|trice|llm`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ..core.settings.training import TrainingSettings
from ..core.training import USES, Method
from ..flows.train import train
from .options import AsJson, Options, Source, Summary, Target, given, with_settings
from .terminal import show_summary

_METHODS: dict[Method, str] = {
    "direct": "Fine-tune the translation model on one direction.",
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
        training: TrainingSettings,
        summary: Summary = None,
        as_json: AsJson = False,
        options: Options = None,
    ) -> None:
        settings = given(options) | training.model_dump(exclude_unset=True)
        result = train(method, source=source, target=target, out=out, summary=summary, **settings)
        show_summary(result.summary)
        if as_json:
            print(json.dumps(result.card, indent=2))
        elif card := result.card:
            use = USES["llm-direct" if card["settings"].get("task") == "translate" else method]
            print(f"Validation BLEU {card['validation']['bleu']:.2f}. Use it with: {use} {out}")

    return run


command = App(name="train", help="Fine-tune the direct model, or train a merger.")
for _method, _help in _METHODS.items():
    command.command(_command_for(_method), name=_method, help=_help)
