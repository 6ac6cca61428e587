"""Decoding speed on NLLB-600M's shape: random weights, 30 tokens in and out, beam 5.

    python benchmarks/decoding.py --folder /tmp/nllb-shape [--device cuda] [--shape small100]

Only torch and transformers are needed. CTranslate2 takes part if it is installed.
"""

import argparse
import importlib.util
import resource
import subprocess
import sys
import types
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from ctranslate2_model import MAPPED_TOKENS, Ctranslate2, convert_shape, name_of
from nllb_shape import END, SHAPES, START_OF_LANGUAGES, ensure_model, random_sentences
from timing import Contender, print_table, processor_name, seconds_per_sentence

if importlib.util.find_spec("pivotmt") is None:  # Run from a checkout that is not installed.
    sys.modules["pivotmt"] = types.ModuleType("pivotmt")
    sys.modules["pivotmt"].__path__ = [str(Path(__file__).resolve().parents[1])]

from pivotmt.core.process import tune_process
from pivotmt.engine.devices import has_fast_bf16, without_cudnn_attention
from pivotmt.engine.rules import RULES
from pivotmt.engine.search import Problem, beam_search
from pivotmt.engine.tuned import load_tuned_stepper
from pivotmt.engine.tuned.kernels import fastest_kernel

LENGTH, BEAM, PIVOTS = 30, 5, 3
PREFIX = (END, START_OF_LANGUAGES + 1)
NEVER = -1  # As the end token, so that every output has the full length.
Inputs = Sequence[tuple[int, ...]]


def load_ours(folder: Path, precision: Any, device: torch.device) -> Any:
    stepper = load_tuned_stepper(folder, precision, device)
    with torch.inference_mode():  # Calibrates int8, and warms up the others.
        probe = random_sentences(4, LENGTH, seed=1)
        stepper.force(probe, probe, 1)
    return stepper


@without_cudnn_attention()
def our_search(stepper: Any, problems: list[Problem], rule: str, views_a_batch: int) -> list[Any]:
    size = max(views_a_batch // len(problems[0].inputs), 1)
    return [
        best.tokens
        for start in range(0, len(problems), size)
        for best, *_ in beam_search(
            stepper, problems[start : start + size], RULES[rule], BEAM, NEVER
        )
    ]


def our_hop(stepper: Any, inputs: Inputs, batch: int) -> None:
    stepper.encoded.clear()  # Or each round would take over the last one's work.
    our_search(stepper, [Problem([tokens], [PREFIX], LENGTH) for tokens in inputs], "beam", batch)


def our_maxens(stepper: Any, inputs: Inputs, batch: int) -> None:
    stepper.encoded.clear()
    pivots = [START_OF_LANGUAGES + 2 + pivot for pivot in range(PIVOTS)]
    hops = [Problem([tokens], [(END, pivot)], LENGTH) for tokens in inputs for pivot in pivots]
    outputs = iter(our_search(stepper, hops, "beam", batch))
    views = [[(pivot, *next(outputs)[:-1], END) for pivot in pivots] for _ in inputs]
    ensembles = [Problem(sentence, [PREFIX] * PIVOTS, LENGTH) for sentence in views]
    our_search(stepper, ensembles, "maxens", batch)


def generate(model: Any, inputs: Inputs) -> None:
    tokens = torch.tensor(inputs, device=model.device)
    model.generate(
        tokens,
        attention_mask=torch.ones_like(tokens),
        num_beams=BEAM,
        early_stopping=True,
        forced_bos_token_id=PREFIX[1],
        min_new_tokens=LENGTH,
        max_new_tokens=LENGTH,
    ).tolist()


def ctranslate2_hop(translator: Ctranslate2, inputs: Inputs, mapped: bool = False) -> None:
    translator.translate(
        [[name_of(token) for token in tokens] for tokens in inputs],
        target_prefix=[[name_of(PREFIX[1])]] * len(inputs),
        beam_size=BEAM,
        min_decoding_length=LENGTH,
        max_decoding_length=LENGTH,
        use_vmap=mapped,
    )


def our_contenders(options: argparse.Namespace, device: torch.device) -> dict[str, Contender]:
    inputs, contenders = random_sentences(options.batch, LENGTH), {}
    for precision in options.precisions:
        stepper = load_ours(options.folder, precision, device)
        work = partial(our_hop, stepper, inputs, options.batch)
        name = f"pivotmt {precision.replace('-', ', ')}"
        contenders[name] = (work, len(inputs))
        if precision == options.precisions[0] and "maxens" not in options.skip:
            some = inputs[: max(options.batch // PIVOTS, 1)]
            work = partial(our_maxens, stepper, some, options.batch)
            contenders[f"{name}, maxens over {PIVOTS} pivots"] = (work, len(some))
    return contenders


def rival_contenders(options: argparse.Namespace, device: torch.device) -> dict[str, Contender]:
    contenders = {}
    if "ctranslate2" not in options.skip and importlib.util.find_spec("ctranslate2"):
        converted = options.folder / "ctranslate2"
        if not converted.exists():
            convert_shape(options.folder, converted)
        translator = Ctranslate2(converted, device.type, options.threads)
        ctranslate2_hop(translator, random_sentences(1, LENGTH))
        name = f"CTranslate2 {translator.compute_type.removesuffix('_float32')}"
        for size in options.ctranslate2_batches:
            work = partial(ctranslate2_hop, translator, random_sentences(size, LENGTH))
            contenders[f"{name}, batch {size}"] = (work, size)
        if "map" not in options.skip:  # At the last of the batch sizes.
            size = options.ctranslate2_batches[-1]
            work = partial(ctranslate2_hop, translator, random_sentences(size, LENGTH), True)
            contenders[f"{name}, a map of {MAPPED_TOKENS:,} tokens, batch {size}"] = (work, size)
    if "transformers" not in options.skip:
        from transformers import AutoModelForSeq2SeqLM

        size = 16 if device.type == "cpu" else options.batch
        for precision, dtype in [("fp32", torch.float32), ("bf16", torch.bfloat16)]:
            if precision == "fp32" or precision in options.precisions:
                model = AutoModelForSeq2SeqLM.from_pretrained(options.folder, dtype=dtype)
                model.to(device)(*[torch.tensor([PREFIX], device=device)] * 3)  # Warms it up.
                for batch in [size, 1] if precision == "fp32" else [size]:
                    work = partial(generate, model, random_sentences(batch, LENGTH))
                    contenders[f"transformers {precision}, batch {batch}"] = (work, batch)
    return contenders


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="keeps the random model")
    parser.add_argument("--shape", default="nllb", choices=SHAPES, help="of a new folder's model")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--precisions", nargs="+", help="ours; the first is the baseline")
    parser.add_argument("--batch", type=int, help="our views in a batch")
    parser.add_argument("--ctranslate2-batches", type=int, nargs="+", default=[8, 16, 32, 64])
    parser.add_argument("--rounds", type=int, default=3)
    skippable = ["maxens", "ctranslate2", "map", "transformers", "memory"]
    parser.add_argument("--skip", nargs="+", default=[], choices=skippable)
    parser.add_argument("--memory-only", nargs="?", const="int8", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    tune_process()
    options = parse_options()
    device = torch.device(options.device)
    on_cpu = device.type == "cpu"
    torch.set_num_threads(options.threads)
    options.batch = options.batch or (33 if on_cpu else 384)
    options.precisions = options.precisions or (
        ["int8", "int8-screened"] * on_cpu + ["bf16"] * has_fast_bf16(device) + ["fp32"]
    )
    if options.memory_only:
        stepper = load_ours(options.folder, options.memory_only, device)
        our_hop(stepper, random_sentences(options.batch, LENGTH), options.batch)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        gigabytes = peak / 1e9 if sys.platform == "darwin" else peak * 1024 / 1e9
        print(
            f"Peak memory in {options.memory_only}, loading included: {gigabytes:.2f} GB",
            flush=True,
        )
        return

    name = processor_name() if on_cpu else torch.cuda.get_device_name(device)
    print(f"{name}, {torch.backends.cpu.get_cpu_capability()}, {options.threads} threads")
    # In a process of its own, so that the peak memory is this model's alone.
    if on_cpu and "memory" not in options.skip:
        maker = Path(__file__).with_name("nllb_shape.py")
        subprocess.run([sys.executable, maker, options.folder, options.shape], check=True)
        for precision in ("int8", "int8-screened"):
            subprocess.run([sys.executable, *sys.argv, "--memory-only", precision], check=True)
    ensure_model(options.folder, options.shape)
    if on_cpu:
        print(f"Our int8 kernel: {fastest_kernel().name}")
    contenders = our_contenders(options, device) | rival_contenders(options, device)
    print_table(seconds_per_sentence(contenders, options.rounds), next(iter(contenders)))


if __name__ == "__main__":
    main()
