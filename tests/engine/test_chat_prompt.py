import json

import torch
from tiny_training import CHAT, save_tiny_llama

from pivotmt.core.families import family_named
from pivotmt.core.prompts import TRANSLATE_PROMPT
from pivotmt.engine.prompted import PromptedVocabulary
from pivotmt.models.mergers.local_llm import LocalLlm

THINKING = "{% if enable_thinking is false %}off{% else %}on{% endif %}{{ strftime_now('%Y') }}"


def test_a_thinking_model_translates_from_the_prompt_that_it_was_trained_on(tmp_path):
    folder = save_tiny_llama(tmp_path)
    (folder / "chat_template.jinja").write_text(CHAT + THINKING)
    (folder / "training.json").write_text(json.dumps({"prompt": TRANSLATE_PROMPT}))
    llm = LocalLlm(folder, torch.device("cpu"))
    item = {"source": ["deu_Latn", "rot tag"], "target": "ces_Latn"}
    trained = llm.prompt_tokens(TRANSLATE_PROMPT, item)
    vocabulary = PromptedVocabulary(folder, family_named("llm"))
    assert trained == vocabulary.encoder_input("rot tag", "deu_Latn", "ces_Latn")
    assert llm.tokenizer.decode(trained).endswith("off2025")
