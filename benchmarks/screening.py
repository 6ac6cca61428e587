"""What screening loses on real weights.

    python benchmarks/screening.py head NTREX_FOLDER       # a file for each language, as `deu.txt`
    python benchmarks/screening.py translate SOURCE_FILE REFERENCE_FILE --from en --to de

`head` takes the output layer of `xlm-roberta-base`, whose 250,002 tokens are about as many as
NLLB's, and asks it for masked tokens in ten scripts. `translate` runs `flan-t5-base`.
"""

import argparse
from pathlib import Path

import sacrebleu
import torch
from huggingface_hub import snapshot_download
from torch.nn import functional

from pivotmt.core.languages import resolve_language
from pivotmt.core.process import tune_process
from pivotmt.core.recipes import DecodeRecipe
from pivotmt.engine.loading import load_model
from pivotmt.engine.probe import CALIBRATION
from pivotmt.engine.tuned.heads import PlainHead
from pivotmt.engine.tuned.screening import ScreenedHead, ScreenedLogits
from pivotmt.formats import read_lines

ENCODER, TRANSLATOR = "FacebookAI/xlm-roberta-base", "google/flan-t5-base"
LANGUAGES = ["deu", "rus", "arb", "hin", "zho-CN", "kor", "tha", "ell", "amh", "tam"]
MASKED = 0.15  # As in the model's training.
BIAS_INPUT = 16.0  # The layer has a bias, which becomes the weights of one more, constant input.


@torch.inference_mode()
def head(options: argparse.Namespace) -> None:
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModelForMaskedLM.from_pretrained(ENCODER)

    def masked_states(line: str) -> torch.Tensor:
        tokens = tokenizer(line, return_tensors="pt").input_ids
        is_masked = functional.pad(torch.rand(1, tokens.shape[1] - 2) < MASKED, (1, 1))
        states = model.roberta(tokens.masked_fill(is_masked, tokenizer.mask_token_id))[0][is_masked]
        states = model.lm_head.layer_norm(functional.gelu(model.lm_head.dense(states)))
        return functional.pad(states, (0, 1), value=BIAS_INPUT)

    layer = model.lm_head.decoder
    table = torch.cat([layer.weight, layer.bias[:, None] / BIAS_INPUT], 1)
    plain, screened = PlainHead(table), ScreenedHead(table.half())
    screened(
        torch.cat([masked_states(line) for lines in [*CALIBRATION.values()] * 5 for line in lines])
    )

    print("| Language | States | Best token kept | Best six kept | Error in log p |")
    print("| --- " * 5 + "|")
    found = {}
    for language in LANGUAGES:
        lines = read_lines(options.folder / f"{language}.txt")[: options.lines]
        states = torch.cat([masked_states(line) for line in lines])
        (scores, best), logits = plain(states).top(6), screened(states)
        assert isinstance(logits, ScreenedLogits)
        kept = (logits.shortlists()[:, None] == best[:, :, None]).any(2).float()  # [states, 6]
        errors = (logits.of(torch.arange(len(states)), best[:, 0]) - scores[:, 0]).abs()
        found[language] = torch.stack([kept[:, 0], kept.mean(1), errors], 1)
    for name, rows in (found | {"all": torch.cat([*found.values()])}).items():
        first, six, error = rows.mean(0).tolist()
        print(f"| {name} | {len(rows)} | {first:.2%} | {six:.2%} | {error:.3f} |")


def translate(options: argparse.Namespace) -> None:
    folder = Path(snapshot_download(TRANSLATOR, allow_patterns=["*.json", "*.safetensors"]))
    lines, references = (
        read_lines(path)[: options.lines] for path in (options.sentences, options.references)
    )
    inputs = [{"views": [[options.source, line]], "target": options.target} for line in lines]
    recipe = DecodeRecipe.model_construct(method="beam", beam=5)
    for precision in options.precisions:
        rows = load_model(folder, "t5", precision, "cpu").translate(recipe, inputs)
        outputs = [row["text"] if isinstance(row, dict) else "" for row in rows]
        score = sacrebleu.corpus_chrf(outputs, [references], word_order=2).score
        print(f"{precision}: {score:.2f} chrF++", flush=True)


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("head")
    command.add_argument("folder", type=Path)
    command.add_argument("--lines", type=int, default=20, help="of each language")
    command.set_defaults(run=head)
    command = commands.add_parser("translate")
    command.add_argument("sentences", type=Path)
    command.add_argument("references", type=Path)
    command.add_argument("--from", dest="source", type=resolve_language, required=True)
    command.add_argument("--to", dest="target", type=resolve_language, required=True)
    command.add_argument("--lines", type=int, default=200)
    command.add_argument("--precisions", nargs="+", default=["int8", "int8-screened"])
    command.set_defaults(run=translate)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
