"""The multi-pivot paper's Figure 1."""

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from pivotmt import translate
from pivotmt.engine.inspection import load_vocabulary

OPTIONS = {"text": "ein Mann", "source": "de", "target": "fr", "pivots": "en,es", "beam": 2}


def test_each_token_has_the_probability_that_each_view_gives_it(tiny):
    options = OPTIONS | {"model": tiny, "precision": "fp32"}
    [sentence] = translate(**options, strategy="maxens", explain=True).segments[0].sentences
    english, spanish, ensemble = sentence.candidates
    assert sentence.translation == translate(**options, strategy="maxens").text
    assert english.text == translate(**options, strategy="pivot:en").text
    assert "".join(each.token for each in ensemble.decisions).strip() == f"{ensemble.text}</s>"
    model, vocabulary = AutoModelForSeq2SeqLM.from_pretrained(tiny), load_vocabulary(tiny, "nllb")
    written = [*vocabulary.decoder_prefix("fra_Latn"), *vocabulary.text_tokens(ensemble.text), 2]
    for path in (english, spanish):
        given = torch.tensor([vocabulary.encoder_input(path.via, path.path, "fra_Latn")])
        logits = model(given, decoder_input_ids=torch.tensor([written[:-1]])).logits[0, 1:]
        expected = logits.softmax(-1)[range(len(logits)), written[2:]].tolist()
        found = [each.probabilities[path.path] for each in ensemble.decisions]
        assert found == pytest.approx(expected, abs=2e-4)


def test_show_paths_prints_the_pivots_own_translations_and_the_deciding_views(tiny, cli):
    arguments = ["--text", "da", "--from", "de", "--to", "fr", "--model", tiny, "--pivots", "en,es"]
    out = cli("translate", *arguments, "--strategy", "maxens", "--show-paths").out
    paths, tokens = out.split("maxens, token by token")
    assert "eng_Latn" in paths and "spa_Latn" in paths
    rows = [line.strip("│ ").split("│")[-3:] for line in tokens.splitlines() if line[:1] == "│"]
    assert rows
    for decider, english, spanish in rows:
        shares = {"eng_Latn": float(english), "spa_Latn": float(spanish)}
        assert shares[decider.strip()] == max(shares.values())
