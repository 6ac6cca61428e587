"""One hop of a small NLLB-format model on real sentences, against CTranslate2.

    python benchmarks/small_model.py MODEL SOURCE_FILE REFERENCE_FILE --from de --to cs

Both sides tokenise and detokenise inside the timing, with the same tokenizer.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import sacrebleu
import torch
from ctranslate2_model import SPECIAL, Ctranslate2, convert_shape, name_of
from timing import print_table, processor_name, seconds_per_sentence

from pivotmt.core.languages import resolve_language
from pivotmt.core.process import tune_process
from pivotmt.core.recipes import DecodeRecipe
from pivotmt.engine.loading import load_model
from pivotmt.engine.vocabulary import Vocabulary
from pivotmt.formats import read_lines

BEAM = 5


def ours(translator: Any, lines: list[str], source: str, target: str) -> list[str]:
    translator.stepper.encoded.clear()  # Or each round would take over the last one's work.
    recipe = DecodeRecipe.model_construct(method="beam", beam=BEAM)
    inputs = [{"views": [[source, line]], "target": target} for line in lines]
    return [row["text"] for row in translator.translate(recipe, inputs)]


def theirs(
    translator: Any, vocabulary: Vocabulary, batch: int, lines: list[str], source: str, target: str
) -> list[str]:
    inputs = [vocabulary.encoder_input(line, source, target) for line in lines]
    outputs = translator.translate(
        [[name_of(token) for token in tokens] for tokens in inputs],
        target_prefix=[[name_of(vocabulary.decoder_prefix(target)[1])]] * len(inputs),
        beam_size=BEAM,
        max_batch_size=batch,
        max_decoding_length=2 * max(map(len, inputs)) + 10,
    )
    return [
        vocabulary.text(int(name) for name in names if name not in SPECIAL) for names in outputs
    ]


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "sentences", "references"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--from", dest="source", type=resolve_language, required=True)
    parser.add_argument("--to", dest="target", type=resolve_language, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    plan = (read_lines(options.sentences), options.source, options.target)

    translators = {
        precision: load_model(options.model, "nllb", precision, "cpu")
        for precision in ("int8", "fp32")
    }
    works = {f"pivotmt {name}": partial(ours, model, *plan) for name, model in translators.items()}
    with tempfile.TemporaryDirectory() as converted:
        convert_shape(options.model, Path(converted))
        rival = Ctranslate2(Path(converted), "cpu", torch.get_num_threads())
    vocabulary = translators["fp32"].vocabulary
    for batch in (16, 32, 64, 128):
        works[f"CTranslate2 int8, batch {batch}"] = partial(theirs, rival, vocabulary, batch, *plan)

    print(f"{processor_name()}, {torch.get_num_threads()} threads")
    references = [read_lines(options.references)]
    for name in list(works)[:3]:
        print(f"{name}: {sacrebleu.corpus_bleu(works[name](), references).score:.2f} BLEU")
    contenders = {name: (work, len(plan[0])) for name, work in works.items()}
    print_table(seconds_per_sentence(contenders, options.rounds), "pivotmt int8")


if __name__ == "__main__":
    main()
