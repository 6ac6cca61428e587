"""FLORES-200 (NLLB Team et al., 2022) and FLORES-101 (Goyal et al., 2022), both CC BY-SA 4.0."""

from ...storage.downloads import unpacked
from .corpus import Corpus, CorpusQuery
from .local import flores_layout

# The address and SHA-256 of each official archive.
ARCHIVES = {
    "flores200": (
        "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz",
        "b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6",
    ),
    "flores101": (
        "https://dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz",
        "49fa80207b09fcc0eca8253ed13303b3a0ae0f16081af862601c73ac76f2cba6",
    ),
}


def flores200(query: CorpusQuery) -> Corpus:
    return _from_archive("flores200", query)


def flores101(query: CorpusQuery) -> Corpus:
    return _from_archive("flores101", query)


def _from_archive(name: str, query: CorpusQuery) -> Corpus:
    query.splits_among(["dev", "devtest"])  # Refuse a wrong split before downloading.
    url, sha256 = ARCHIVES[name]
    folder = unpacked(url, query.settings.download_path, sha256)
    return flores_layout(folder / f"{name}_dataset", name, query)
