import pytest
from tiny_training import save_tiny_llama, toy_pairs, write_corpus
from tiny_translators import save_tiny_t5


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    return save_tiny_t5(tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return save_tiny_llama(tmp_path_factory.mktemp("llama"))


@pytest.fixture
def common(tiny, tmp_path_factory):
    """Keywords that `train` and `translate` share. One database spares translating again."""
    place = {"model": tiny, "db": tmp_path_factory.getbasetemp() / "training.duckdb"}
    decoding = {"precision": "fp32", "beam": 1, "ranker": "fixed", "candidates": "direct,pivots"}
    return {"source": "de", "target": "cs", "pivots": "en", **place, **decoding}


@pytest.fixture
def quick(common, tmp_path):
    """Keywords for a training of a few steps."""
    pairs = toy_pairs()
    return common | {
        "train": write_corpus(tmp_path / "train", pairs[:12]),
        "valid": write_corpus(tmp_path / "valid", pairs[24:26]),
        "out": tmp_path / "out",
        "max_steps": 2,
        "train_batch_size": 4,
        "learning_rate": 3e-3,
    }


@pytest.fixture
def flags():
    """Keywords as command-line arguments."""

    def convert(keywords):
        names = {"source": "from", "target": "to"}
        return [f"--{names.get(k, k).replace('_', '-')}={v}" for k, v in keywords.items()]

    return convert


@pytest.fixture
def tuning_flags(flags):
    """Arguments for `train direct` and `train trice`, which take no choice of candidates."""
    unread = ("pivots", "ranker", "candidates")
    return lambda keywords: flags({k: v for k, v in keywords.items() if k not in unread})
