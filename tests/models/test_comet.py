import logging
import shutil
from importlib import metadata

import pytest
from tiny_scorers import save_comet

from pivotmt.core.errors import InputError
from pivotmt.models.comet_model import Comet, coverage_warning, library_version

SAMPLES = [
    {"src": "Ein Hund läuft.", "mt": "A dog runs.", "ref": "A dog is running."},
    {"src": "Ein Hund läuft.", "mt": "A cat " * 200, "ref": "A dog is running."},
    {"src": "Zwei Männer sitzen auf einer Bank.", "mt": "", "ref": "Two men sit on a bench."},
    {"src": "Ja.", "mt": "Yes </s> indeed.", "ref": "Yes."},
]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {kind: save_comet(tmp_path_factory.mktemp(kind), kind) for kind in ("kiwi", "comet22")}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["kiwi", "comet22"])
def test_scores_equal_the_librarys_predict(folders, kind):
    from comet import load_from_checkpoint

    library = load_from_checkpoint(str(folders[kind] / "checkpoints" / "model.ckpt"))
    expected = library.predict(SAMPLES, gpus=0, progress_bar=False).scores
    ours = Comet(folders[kind])
    assert len({round(score, 4) for score in expected}) == len(SAMPLES)
    assert ours.score(SAMPLES) == pytest.approx(expected, abs=1e-6)
    assert ours.score(SAMPLES, batch_size=1) == pytest.approx(expected, abs=1e-6)
    assert ours.score([]) == []
    assert ours.needs_reference == (kind == "comet22")


def test_a_model_that_needs_references_says_so(folders):
    with pytest.raises(InputError, match="needs references"):
        Comet(folders["comet22"]).score([{"src": "Ja.", "mt": "Yes."}])


def test_loading_leaves_logging_alone(folders):
    root = logging.getLogger()
    before = (root.level, root.handlers[:], root.manager.disable)
    Comet(folders["kiwi"])
    assert (root.level, root.handlers, root.manager.disable) == before


def test_broken_folders_are_explained(folders, tmp_path):
    import torch

    with pytest.raises(InputError, match="not a COMET model"):
        Comet(tmp_path)
    path = shutil.copytree(folders["kiwi"], tmp_path / "copy") / "checkpoints" / "model.ckpt"
    checkpoint = torch.load(path)
    del checkpoint["state_dict"]["estimator.ff.0.weight"]
    torch.save(checkpoint, path)
    with pytest.raises(InputError, match=r"estimator\.ff\.0\.weight"):
        Comet(tmp_path / "copy")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="Cannot load"):
        Comet(tmp_path / "copy")


def test_a_missing_library_names_the_extra(monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", absent)
    with pytest.raises(InputError, match=r"\[comet\]"):
        library_version()


def test_languages_outside_the_encoder_are_named():
    assert coverage_warning(["kor_Hang", "ita_Latn", "pbt_Arab"]) is None
    assert "Asturian" in coverage_warning(["ast_Latn", "hrv_Latn"])
