"""Models of the shapes of NLLB-600M and its relatives, with random weights."""

import sys
from pathlib import Path

import torch

# Tokens, and decoder layers. All have 12 encoder layers and are 1024 wide.
SHAPES = {"nllb": (256_206, 12), "m2m100": (128_112, 12), "small100": (128_112, 3)}
END = 2
START_OF_LANGUAGES = 31_000  # Within every shape, and within CTranslate2's vocabulary map.


def ensure_model(folder: Path, shape: str = "nllb") -> Path:
    """Save the model in `folder`, unless an earlier run did. It takes up to 2.5 GB."""
    if not (folder / "config.json").exists():
        from transformers import M2M100Config, M2M100ForConditionalGeneration

        torch.manual_seed(0)
        tokens, layers = SHAPES[shape]
        config = M2M100Config(
            vocab_size=tokens, decoder_layers=layers, encoder_layerdrop=0.0, decoder_layerdrop=0.0
        )
        folder.mkdir(parents=True, exist_ok=True)
        # As on the hub: one pickle, with the tied table under all four of its names.
        weights = M2M100ForConditionalGeneration(config).state_dict()
        torch.save(weights, folder / "pytorch_model.bin")
        config.save_pretrained(folder)
    return folder


def random_sentences(count: int, length: int, seed: int = 0) -> list[tuple[int, ...]]:
    """Encoder inputs of exactly `length` tokens, the language and the end token included."""
    generator = torch.Generator().manual_seed(seed)
    rows = torch.randint(4, START_OF_LANGUAGES, (count, length - 2), generator=generator)
    return [(START_OF_LANGUAGES, *row, END) for row in rows.tolist()]


if __name__ == "__main__":
    ensure_model(Path(sys.argv[1]), *sys.argv[2:])
