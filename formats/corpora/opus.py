"""OPUS corpora (Tiedemann, 2012), and News-Commentary v18.1 from WMT."""

import gzip
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import product

from ...core.errors import InputError
from ...core.languages import short_code
from ...storage.downloads import NotOnServer, discarding_damage, download, is_here, unpacked
from .corpus import Corpus, CorpusQuery, read_aligned
from .splits import SPLITS, Pair, split_pairs

OPUS_URL = "https://object.pouta.csc.fi/OPUS-{corpus}/{version}/moses/{pair}.txt.zip"
NEWS_COMMENTARY_URL = (
    "https://data.statmt.org/news-commentary/v18.1/training/news-commentary-v18.{pair}.tsv.gz"
)
# Each corpus keeps its makers' codes, so these are tried in turn. TED2020 has a small `zh` beside
# its real Chinese, and a bare `zh` is never taken for traditional characters.
_SPELLINGS = {
    "zho_Hans": ("zh_cn", "zh_CN", "zh", "cmn"),
    "zho_Hant": ("zh_tw", "zh_TW", "zh_Hant", "zht"),
    "prs_Arab": ("prs", "fa_AF"),
    "nob_Latn": ("no", "nb"),
    "nso_Latn": ("nso",),
    "quy_Latn": ("quy", "qu"),
    "tgl_Latn": ("tl", "fil"),
}


def opus(query: CorpusQuery) -> Corpus:
    """`opus:NAME`, or `opus:NAME@VERSION` for another version than v1."""
    parts = re.fullmatch(r"(\w[\w.-]*)(?:@(\w[\w.-]*))?", query.name)
    if parts is None:
        raise InputError(f"{query.name!r} is not an OPUS name such as TED2020 or TED2020@v1.")
    corpus, version = parts[1], parts[2] or "v1"
    downloads = query.settings.download_path / "opus" / corpus / version

    def read(languages: list[str]) -> Iterable[Pair]:
        options = {"-".join(sorted(codes)): codes for codes in product(*map(_spellings, languages))}
        # What is here already comes first, so that it needs no network.
        pairs = sorted(options, key=lambda pair: not is_here(url_of(pair), downloads))
        for pair in pairs:
            with suppress(NotOnServer):
                folder = unpacked(url_of(pair), downloads)
                files = [folder / f"{corpus}.{pair}.{code}" for code in options[pair]]
                first, second = read_aligned(files)
                return zip(first, second, strict=True)
        others = f" Nor does {' or '.join(pairs[1:])}." if pairs[1:] else ""
        raise InputError(
            f"{url_of(pairs[0])} does not exist.{others} Check the name, the version and the "
            "languages."
        )

    def url_of(pair: str) -> str:
        return OPUS_URL.format(corpus=corpus, version=version, pair=pair)

    return _split(f"opus:{corpus}@{version}", query, read)


def _spellings(language: str) -> tuple[str, ...]:
    return _SPELLINGS.get(language, (short_code(language),))


def news_commentary(query: CorpusQuery) -> Corpus:
    def read(languages: list[str]) -> Iterable[Pair]:
        url = NEWS_COMMENTARY_URL.format(pair="-".join(map(short_code, languages)))
        archive = download(url, query.settings.download_path)
        with (
            discarding_damage(archive, gzip.BadGzipFile),
            gzip.open(archive, "rt", encoding="utf-8", newline="\n") as file,
        ):
            rows = [line.rstrip("\r\n").split("\t") for line in file]
        # Documents are separated by empty lines, and a line with more tabs cannot be aligned.
        return [(row[0], row[1]) for row in rows if len(row) == 2]

    return _split("news-commentary", query, read)


def _split(name: str, query: CorpusQuery, read: Callable[[list[str]], Iterable[Pair]]) -> Corpus:
    """The languages are read in alphabetical order, so both directions get the same split."""
    chosen = query.splits_among(SPLITS)
    languages = sorted([query.source, query.target], key=lambda code: (short_code(code), code))
    splits = split_pairs(read(languages), query.settings.corpus_seed)
    pairs = [pair for split in chosen for pair in splits[split]]
    source = languages.index(query.source)
    return Corpus(
        f"{name}:{'+'.join(chosen)}",
        [pair[source] for pair in pairs],
        [pair[1 - source] for pair in pairs],
    )
