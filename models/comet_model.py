"""COMETkiwi and COMET-22 (Rei et al. 2022), through unbabel-comet.

The library's `predict` builds a Lightning trainer on each call and fails on Apple Silicon without
worker processes, so the model's own steps are called directly. The scores are the same.
"""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.languages import language_name
from .batching import estimate_tokens, map_batches

Fields = dict[str, str]
"""`src`, `mt` and, for a model that needs one, `ref`."""

# The languages of XLM-R, the encoder of every COMET model, as listed in COMET's README.
_COVERED = """
afr_Latn als_Latn amh_Ethi arb_Arab asm_Beng azj_Latn bel_Cyrl ben_Beng bos_Latn bul_Cyrl
cat_Latn ces_Latn cym_Latn dan_Latn deu_Latn ell_Grek eng_Latn epo_Latn est_Latn eus_Latn
fin_Latn fra_Latn gaz_Latn gla_Latn gle_Latn glg_Latn guj_Gujr hau_Latn heb_Hebr hin_Deva
hrv_Latn hun_Latn hye_Armn ind_Latn isl_Latn ita_Latn jav_Latn jpn_Jpan kan_Knda kat_Geor
kaz_Cyrl khk_Cyrl khm_Khmr kir_Cyrl kmr_Latn kor_Hang lao_Laoo lit_Latn lvs_Latn mal_Mlym
mar_Deva mkd_Cyrl mya_Mymr nld_Latn nno_Latn nob_Latn npi_Deva ory_Orya pan_Guru pbt_Arab
pes_Arab plt_Latn pol_Latn por_Latn prs_Arab ron_Latn rus_Cyrl san_Deva sin_Sinh slk_Latn
slv_Latn snd_Arab som_Latn spa_Latn srp_Cyrl sun_Latn swe_Latn swh_Latn tam_Taml tel_Telu
tgl_Latn tha_Thai tur_Latn uig_Arab ukr_Cyrl urd_Arab uzn_Latn vie_Latn xho_Latn ydd_Hebr
zho_Hans zho_Hant zsm_Latn
"""
# The library only warns of weights that a checkpoint lacks, and would score with random ones.
_MISSING_WEIGHTS = r"Found keys that are in the model state dict but not.*(estimator|\.layer)\."


def library_version() -> str:
    """unbabel-comet's version, for recipes and signatures. It imports nothing."""
    try:
        return metadata.version("unbabel-comet")
    except metadata.PackageNotFoundError:
        raise InputError(
            "COMET needs the `comet` extra, on Python 3.11 or 3.12. "
            'In the pivotmt checkout, run: pip install ".[comet]"'
        ) from None


def coverage_warning(languages: Iterable[str]) -> str | None:
    """What to tell a user whose languages COMET's encoder was not trained on."""
    names = [language_name(code) for code in languages if code not in _COVERED.split()]
    if not names:
        return None
    return f"COMET does not cover {' and '.join(names)}, so its scores are unreliable."


class Comet:
    """A COMET model from a folder that holds `hparams.yaml` and `checkpoints/model.ckpt`."""

    def __init__(self, folder: Path, device: Any = "cpu") -> None:
        self.model = _load(Path(folder)).eval().to(device)

    @property
    def needs_reference(self) -> bool:
        return self.model.requires_references()

    def score(self, samples: Sequence[Fields], batch_size: int | None = None) -> list[float]:
        import torch

        if self.needs_reference and any("ref" not in sample for sample in samples):
            raise InputError(
                "This COMET model needs references. To score without them, use a quality "
                "estimator such as Unbabel/wmt22-cometkiwi-da."
            )
        with torch.inference_mode():
            if type(self.model).__name__ == "RegressionMetric":
                return self._score_from_embeddings(samples, batch_size)
            return map_batches(self._predict, samples, _tokens, batch_size)

    def _predict(self, samples: list[Fields]) -> list[float]:
        batch = self.model.prepare_sample(samples, stage="predict")
        batch = self.model.transfer_batch_to_device(batch, self.model.device, 0)
        return self.model.predict_step(batch).scores.tolist()

    def _score_from_embeddings(
        self, samples: Sequence[Fields], batch_size: int | None
    ) -> list[float]:
        """Encode each distinct text once: MBR over n candidates has n² samples but n + 1 texts."""
        import torch

        if not samples:
            return []
        parts = ("src", "mt", "ref")
        texts = list(dict.fromkeys(sample[part] for sample in samples for part in parts))
        vectors = map_batches(self._embed, texts, estimate_tokens, batch_size)
        vector_of = dict(zip(texts, vectors, strict=True))
        # 3 × [samples, width]
        stacked = [torch.stack([vector_of[sample[part]] for sample in samples]) for part in parts]
        return self.model.estimate(*stacked).score.tolist()

    def _embed(self, texts: list[str]) -> list[Any]:
        encoded = self.model.encoder.prepare_sample(texts).to(self.model.device)
        return list(self.model.get_sentence_embedding(encoded.input_ids, encoded.attention_mask))


def _tokens(sample: Fields) -> int:
    return sum(map(estimate_tokens, sample.values()))


def _load(folder: Path) -> Any:
    library_version()
    checkpoint = folder / "checkpoints" / "model.ckpt"
    if not (checkpoint.is_file() and (folder / "hparams.yaml").is_file()):
        raise InputError(
            f"{folder} is not a COMET model, which holds hparams.yaml and checkpoints/model.ckpt."
        )
    with _quietly():
        from comet import load_from_checkpoint

        warnings.filterwarnings("error", message=_MISSING_WEIGHTS)
        try:
            try:
                return load_from_checkpoint(str(checkpoint), local_files_only=True)
            except (OSError, TypeError):  # The encoder's tokenizer has not been downloaded yet.
                return load_from_checkpoint(str(checkpoint))
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:300]
            raise InputError(
                f"Cannot load the COMET model in {folder}: {cause} Check that its files are "
                "whole, and that the `pretrained_model` in its hparams.yaml can be downloaded."
            ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Importing `comet` reconfigures the root logger, and loading a model is chatty."""
    root = logging.getLogger()
    level, handlers, disabled = root.level, root.handlers[:], root.manager.disable
    logging.disable(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(disabled)
        root.setLevel(level)
        root.handlers[:] = handlers
