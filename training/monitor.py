"""Scoring a training, and showing it in the terminal and in Prefect."""

import logging
from typing import Any

from ..core.training import Validation
from ..pipeline.plan import Plan
from ..pipeline.stages.score import build_metrics

logger = logging.getLogger("pivotmt")


class RunMonitor:
    def __init__(self, plan: Plan, method: str) -> None:
        self._run, self._method = plan.workspace, method
        metrics = build_metrics(plan.workspace, plan.settings, ["bleu"], plan.source, plan.target)
        self._metric: Any = metrics["bleu"]
        self.signature: str = self._metric.signature

    def bleu(self, translations: list[str], references: list[str]) -> float:
        inputs = [
            {"translation": translation, "reference": reference}
            for translation, reference in zip(translations, references, strict=True)
        ]
        statistics = self._metric.measure(self._metric.recipe, inputs, None)
        return self._metric.score(self._metric.table(statistics).sum(0).tolist())

    def note(self, message: str) -> None:
        self._run.note(message)

    def resumed(self, phase: int, step: int) -> None:
        logger.info(f"{self._label(phase)}: resuming from the checkpoint at step {step:,}")

    def stepped(self, phase: int, step: int, total: int) -> None:
        phases = 2 if self._method == "trice" else 1
        self._run.progress.reach((phase - 1) * total + step, phases * total, self._label(phase))

    def validated(self, validation: Validation) -> None:
        logger.info(
            f"{self._label(validation.phase)}, step {validation.step:,}: "
            f"validation BLEU {validation.bleu:.2f}, loss {validation.loss:.3f}"
        )
        self._run.watchers.event("pivotmt.validation", validation.model_dump())

    def finished(self, best: Validation, history: list[Validation]) -> None:
        rows = [
            f"| {each.phase} | {each.step} | {each.bleu:.2f} | {each.loss:.3f} "
            f"| {'kept' if each == best else ''} |"
            for each in history
        ]
        header = ["| Phase | Step | BLEU | Loss | |", "| --- | --- | --- | --- | --- |"]
        self._run.watchers.artifact("validation", "\n".join(header + rows))
        # A student is judged by its comparison, after its weights are blended.
        if best.bleu < history[0].bleu and self._method != "distil":
            self.note(
                f"The training lowered the validation BLEU, from {history[0].bleu:.2f} to "
                f"{best.bleu:.2f} at best. Try another --learning-rate, or more data."
            )

    def _label(self, phase: int) -> str:
        return f"train {self._method}" + (f" phase {phase}" if self._method == "trice" else "")
