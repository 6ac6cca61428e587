"""How many of a glossary's terms come through, and what that does to the scores.

    python benchmarks/glossary.py MODEL benchmarks/glossary_nouns.csv SOURCES REFERENCES \\
        --from de --to cs --db FILE

That glossary has 50 of the commonest nouns in Multi30k's `val` that its references translate
consistently. Their Czech dictionary forms are model-labelled. `Kind` has a row for its plural.
"""

import argparse
import time
from pathlib import Path

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from pivotmt import translate
from pivotmt.core.languages import resolve_language
from pivotmt.core.process import tune_process
from pivotmt.formats import read_lines
from pivotmt.memory.glossary import read_glossary
from pivotmt.text.terms import Glossary, holds


def main() -> None:
    tune_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    for name in ("glossary", "sources", "references"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--from", dest="source", type=resolve_language, required=True)
    parser.add_argument("--to", dest="target", type=resolve_language, required=True)
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--lines", type=int)
    parser.add_argument("--db", type=Path, required=True)
    options = vars(parser.parse_args()) | {"tracking": False, "precision": "fp32"}
    source, target, most = options["source"], options["target"], options.pop("lines")
    sources, references = (read_lines(options.pop(n))[:most] for n in ("sources", "references"))
    path, runs = options.pop("glossary"), {}
    for name, used in (("without", None), ("with", path)):
        start = time.process_time()
        runs[name] = translate(text=sources, glossary=used, **options)
        print(f"{name} the glossary: {time.process_time() - start:.1f} s of CPU", flush=True)

    glossary = Glossary(read_glossary(path, print), source)
    asked = [(n, term) for n, text in enumerate(sources) for term in glossary.terms(text, target)]
    print(f"{len(asked)} terms in {len(dict(asked))} of {len(sources)} lines")
    texts = {name: run.texts for name, run in runs.items()}
    for name, outputs in {"references": references, **texts}.items():
        print(
            f"kept, {name}: {sum(holds(t, outputs[n], target) for n, t in asked) / len(asked):.1%}"
        )
    segments = runs["with"].segments
    lost = [segments[n] for n, term in asked if not holds(term, texts["with"][n], target)]
    print(f"lost: {len(lost)}, of which flagged: {sum('lost_term' in one.flags for one in lost)}")
    metrics = {"BLEU": BLEU(), "chrF++": CHRF(word_order=2)}
    _, scores = PairedTest(list(texts.items()), metrics, [references], test_type="bs")()
    for name, (before, after) in list(scores.items())[1:]:
        print(f"{name}: {before.score:.2f} → {after.score:.2f} (p = {after.p_value:.3f})")


if __name__ == "__main__":
    main()
