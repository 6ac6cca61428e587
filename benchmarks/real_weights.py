"""Quality against time on a T5 model's real weights: `direct`, and CTranslate2 in int8.

    python benchmarks/real_weights.py SOURCE REFERENCE --converted flan-ct2 --step 10 --plot out.png

Both start from text and end with text. Ours is a whole call with default settings, into an empty
database and without tracking. The systems take turns, and loading is not timed.
It needs the extra `bench`.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import sacrebleu
from ctranslate2_model import Ctranslate2, convert_real
from effort import forget_recent_results
from timing import processor_name, seconds_per_sentence

from pivotmt import translate
from pivotmt.core.families import family_named
from pivotmt.core.languages import resolve_language
from pivotmt.core.process import tune_process
from pivotmt.formats import read_lines

System = Callable[[list[str]], list[str]]
CTRANSLATE2_BATCH = 32


def our_systems(options: argparse.Namespace, folder: Path) -> dict[str, System]:
    common = {"model": options.model, "source": options.source, "target": options.target}
    common |= {"strategy": "direct", "tracking": False}
    translate(text="This loads the model.", db=(start := folder / "start.duckdb"), **common)

    def direct(lines: list[str], **settings: object) -> list[str]:
        forget_recent_results()
        db = shutil.copy(start, folder / "cache.duckdb")
        return translate(text=lines, db=db, **common, **settings).texts

    # CTranslate2 does not check its translations' meaning.
    systems = {"pivotmt": {}, "pivotmt, unchecked": {"meaning_model": "none"}}
    for margin in options.margins:
        systems[f"margin {margin:g}, unchecked"] = {"meaning_model": "none", "beam_margin": margin}
    return {name: partial(direct, **settings) for name, settings in systems.items()}


def rival_systems(options: argparse.Namespace) -> dict[str, System]:
    import torch
    from transformers import AutoTokenizer

    if not options.converted.exists():
        convert_real(options.model, options.converted)
    translator = Ctranslate2(options.converted, "cpu", torch.get_num_threads())
    tokenizer, family = AutoTokenizer.from_pretrained(options.model), family_named("t5")

    def search(beam: int, lines: list[str]) -> list[str]:
        prompts = [family.prompt(line, options.source, options.target) for line in lines]
        inputs = list(map(tokenizer.convert_ids_to_tokens, tokenizer(prompts).input_ids))
        # It gets our length cap, batch by batch, or one loop would hold up its whole batch.
        order, texts = sorted(range(len(lines)), key=lambda place: -len(inputs[place])), {}
        for start in range(0, len(order), CTRANSLATE2_BATCH):
            places = order[start : start + CTRANSLATE2_BATCH]
            cap = family.length_ratio * len(inputs[places[0]]) + 10
            batch = [inputs[place] for place in places]
            outputs = translator.translate(batch, beam_size=beam, max_decoding_length=cap)
            ids = list(map(tokenizer.convert_tokens_to_ids, outputs))
            texts.update(zip(places, tokenizer.batch_decode(ids, True), strict=True))
        return [texts[place] for place in range(len(lines))]

    return {f"CTranslate2, beam {beam}": partial(search, beam) for beam in (1, 2, 5)}


def plot(results: dict[str, tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure(figsize=(6, 3.2), layout="constrained")).subplots()
    for name, point in results.items():
        axes.plot(*point, "o", color="gray" if name.startswith("CTranslate2") else "C0")
        axes.annotate(name, point, (0, 6), textcoords="offset points", ha="center")
    axes.set(xlabel="Milliseconds a sentence", ylabel="chrF")
    axes.margins(0.25)
    axes.set_xlim(left=0)
    figure.savefig(path, dpi=110)


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("references", type=Path)
    parser.add_argument("--converted", type=Path, required=True, help="keeps CTranslate2's model")
    parser.add_argument("--model", default="google/flan-t5-base")
    parser.add_argument("--from", dest="source", type=resolve_language, default="en")
    parser.add_argument("--to", dest="target", type=resolve_language, default="de")
    parser.add_argument("--step", type=int, default=1, help="take every STEP-th line")
    parser.add_argument("--margins", type=float, nargs="+", default=[], help="beside the default")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    lines, references = (
        read_lines(file)[:: options.step] for file in (options.sentences, options.references)
    )
    print(f"{processor_name()}, {len(lines)} lines")
    print("| System | ms a line | chrF | BLEU |\n| --- | ---: | ---: | ---: |")
    results, texts = {}, {}

    def run(name: str) -> None:
        texts[name] = systems[name](lines)

    with tempfile.TemporaryDirectory() as folder:
        systems = our_systems(options, Path(folder)) | rival_systems(options)
        for system in systems.values():
            system(["This warms it up."])
        contenders = {name: (partial(run, name), len(lines)) for name in systems}
        for name, seconds in seconds_per_sentence(contenders, options.rounds).items():
            chrf = sacrebleu.corpus_chrf(texts[name], [references]).score
            bleu = sacrebleu.corpus_bleu(texts[name], [references]).score
            print(f"| {name} | {1000 * seconds:.0f} | {chrf:.2f} | {bleu:.2f} |")
            results[name] = 1000 * seconds, chrf
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
