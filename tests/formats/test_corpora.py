import gzip
import hashlib
import io
import json
import tarfile
import zipfile

import pytest

from pivotmt import InputError, RunFailed
from pivotmt.core.settings.load import load_settings
from pivotmt.formats.corpora import flores, load_corpus, opus
from pivotmt.formats.corpora.splits import split_pairs

DE, CS, PS, ZH = "deu_Latn", "ces_Latn", "pbt_Arab", "zho_Hans"


def load(spec, source=DE, target=CS, split="test", **settings):
    return load_corpus(str(spec), source, target, load_settings(settings), split)


def tar_of(files, links=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            tar.addfile(link)
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


@pytest.fixture
def serve_flores(server, monkeypatch):
    def serve(name="flores200", codes=(DE, CS), more=None, links=()):
        files = {
            f"./{name}_dataset/{split}/{code}.{split}": f"{code} {split} 1\n{code} {split} 2\n"
            for split in ("dev", "devtest")
            for code in codes
        }
        archive = server.files["/f.tar.gz"] = tar_of(files | (more or {}), links)
        entry = (f"{server.url}/f.tar.gz", hashlib.sha256(archive).hexdigest())
        monkeypatch.setitem(flores.ARCHIVES, name, entry)

    return serve


def kept(tmp_path):
    return [path.name for path in (tmp_path / "downloads").iterdir() if path.suffix != ".lock"]


def test_flores_is_downloaded_once_and_has_its_splits(serve_flores, server):
    serve_flores()
    assert load("flores200").sources == [f"{DE} devtest 1", f"{DE} devtest 2"]
    assert load("flores200", split="dev").references[0] == f"{CS} dev 1"
    assert load("flores200:devtest", split="dev").name == "flores200:devtest"
    assert len(load("flores200:dev+devtest").sources) == 4
    assert server.requests == ["/f.tar.gz"]


def test_flores_101_has_codes_of_its_own(serve_flores):
    serve_flores("flores101", ["pus", "zho_simpl", "zho_trad"])
    corpus = load("flores101", PS, ZH)
    assert (corpus.sources[0], corpus.references[0]) == ("pus devtest 1", "zho_simpl devtest 1")


def test_an_interrupted_download_leaves_nothing_and_is_tried_again(serve_flores, server, tmp_path):
    serve_flores()
    server.broken.add("/f.tar.gz")
    with pytest.raises(RunFailed, match=r"Cannot download .* save it as"):
        load("flores200")
    assert kept(tmp_path) == []
    server.broken.clear()
    assert len(load("flores200").sources) == 2


def test_a_wrong_checksum_is_refused(serve_flores, server, tmp_path):
    serve_flores()
    server.files["/f.tar.gz"] = tar_of({"other": "text"})
    with pytest.raises(RunFailed, match="SHA-256"):
        load("flores200")
    assert kept(tmp_path) == []


def test_an_archive_put_there_by_hand_needs_no_network(serve_flores, server, tmp_path):
    serve_flores()
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads" / "f.tar.gz").write_bytes(server.files["/f.tar.gz"])
    assert len(load("flores200").sources) == 2
    assert server.requests == []


def test_no_member_lands_outside_its_folder(serve_flores, tmp_path):
    serve_flores(more={"../../../escaped": "text"})
    with pytest.raises(RunFailed, match="outside"):
        load("flores200")
    assert kept(tmp_path) == []
    serve_flores(more={"link/escaped": "text"}, links=[("link", str(tmp_path))])
    with pytest.raises(RunFailed, match="absolute"):
        load("flores200")
    assert not (tmp_path / "escaped").exists()


@pytest.fixture
def serve_opus(server, monkeypatch):
    monkeypatch.setattr(opus, "OPUS_URL", server.url + "/{corpus}/{version}/{pair}.txt.zip")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for code in ("cs", "de"):
            archive.writestr(f"TED2020.cs-de.{code}", "".join(f"{code} {n}\n" for n in range(100)))
    server.files["/TED2020/v1/cs-de.txt.zip"] = content.getvalue()


def test_opus_gives_both_directions_the_same_seeded_split(serve_opus):
    test, back = load("opus:TED2020"), load("opus:TED2020", CS, DE)
    assert (test.sources, test.references) == (back.references, back.sources)
    assert [line.replace("de", "cs") for line in test.sources] == test.references
    splits = [load(f"opus:TED2020@v1:{split}").sources for split in ("train", "dev", "test")]
    assert list(map(len, splits)) == [80, 10, 10]
    assert len({line for split in splits for line in split}) == 100
    assert load("opus:TED2020", corpus_seed=1).sources != test.sources


def test_a_missing_or_damaged_opus_pair_is_explained(serve_opus, server):
    with pytest.raises(InputError, match=r"v2/cs-de.txt.zip does not exist"):
        load("opus:TED2020@v2")
    server.files["/TED2020/v2/cs-de.txt.zip"] = b"<html>Sign in to this network</html>"
    with pytest.raises(RunFailed, match="damaged"):
        load("opus:TED2020@v2")


def test_no_held_out_sentence_recurs_in_another_split():
    pairs = [(f"a{n % 150}", f"b{n % 170}") for n in range(400)] * 2 + [("", "b"), ("a", " ")]
    splits = split_pairs(pairs, seed=0)
    train, dev, test = ({side for pair in split for side in pair} for split in splits.values())
    assert len(dev) == len(test) == 80
    assert not (train & dev or train & test or dev & test or {"", " "} & train)
    assert split_pairs(pairs[::-1], seed=0) == splits


def test_news_commentary_skips_lines_that_are_not_pairs(server, monkeypatch):
    monkeypatch.setattr(opus, "NEWS_COMMENTARY_URL", server.url + "/{pair}.tsv.gz")
    lines = [f'"cs\u2028{n}\tde {n}' for n in range(20)] + ["\t", "alone\t", "a\tb\tc"]
    server.files["/cs-de.tsv.gz"] = gzip.compress("\n".join(lines).encode())
    corpus = load("news-commentary:train+dev+test")
    assert set(corpus.references) == {f'"cs\u2028{n}' for n in range(20)}


def test_a_pattern_takes_any_spelling_of_the_language(write, tmp_path):
    write("a [1]/val.de", ["eins"]), write("a [1]/val.ces_Latn", ["jedna"])
    corpus = load(tmp_path / "a [1]/val.{lang}")
    assert (corpus.sources, corpus.references) == (["eins"], ["jedna"])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("{}/val.{{lang}}", r"deu_Latn has 4 lines, but .*ces_Latn has 5"),
        ("{}/none.{{lang}}", "no file for deu_Latn"),
        ("{}/empty.{{lang}}", "has no lines"),
        ("{}/val.{{lang}}:dev", "no splits"),
        ("{}", "not in FLORES's layout"),
        ("flores2000", "Unknown corpus"),
        ("flores200:train", ":dev or :devtest"),
        ("opus", "lacks a name"),
        ("opus:../x", "not an OPUS name"),
    ],
)
def test_bad_corpora_are_refused(write, tmp_path, spec, message):
    write(f"val.{DE}", "abcd"), write(f"val.{CS}", "abcde")
    write(f"empty.{DE}", []), write(f"empty.{CS}", [])
    with pytest.raises(InputError, match=message):
        load(spec.format(tmp_path))


def test_the_real_flores_layout(shared):
    corpus = load(shared / "data" / "flores200:dev+devtest", PS, ZH)
    assert len(corpus.sources) == len(corpus.references) == 2009


@pytest.fixture
def dataset(write, tmp_path, monkeypatch):
    """Writes a dataset with these configs, each with a `validation` split."""
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)

    def make(**configs):
        header = [
            {"config_name": name, "data_files": [{"split": "validation", "path": f"{name}.jsonl"}]}
            for name in configs
        ]
        write("set/README.md", ["---", json.dumps({"configs": header}), "---"])
        for name, rows in configs.items():
            write(f"set/{name}.jsonl", map(json.dumps, rows))
        return f"hf:{tmp_path / 'set'}"

    return make


@pytest.mark.parametrize(
    "configs",
    [
        {"default": [{"id": 1, "sentence_deu_Latn": "eins", "cs": "jedna"}]},
        {
            "cs-en": [{"translation": {"cs": "ne", "en": "no"}}],
            "cs-de": [{"translation": {"cs": "jedna", "de": "eins"}}],
        },
        {
            DE: [{"id": 2, "text": None}, {"id": 1, "text": "eins"}],
            CS: [{"id": 1, "text": "jedna"}, {"id": 2, "text": "dva"}],
        },
    ],
)
def test_the_three_shapes_of_a_hub_dataset(dataset, configs):
    spec = dataset(**configs)
    corpus = load(spec, split="dev")
    assert (corpus.sources, corpus.references) == (["eins"], ["jedna"])
    with pytest.raises(InputError, match=r"no test split.*:validation"):
        load(spec)


@pytest.mark.parametrize(
    ("language", "code"), [(ZH, "zh_cn"), (ZH, "zh"), ("zho_Hant", "zh_TW"), ("prs_Arab", "prs")]
)
def test_opus_is_asked_in_its_own_spellings(serve_opus, server, language, code):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for side in ("de", code):
            archive.writestr(
                f"TED2020.de-{code}.{side}", "".join(f"{side} {n}\n" for n in range(20))
            )
    server.files[f"/TED2020/v1/de-{code}.txt.zip"] = content.getvalue()
    assert load("opus:TED2020", language, DE).sources[0].startswith(f"{code} ")
    server.requests.clear()
    assert load("opus:TED2020", DE, language).references[0].startswith(f"{code} ")
    assert not server.requests
    if language == ZH:
        with pytest.raises(InputError, match="zh_tw"):
            load("opus:TED2020", DE, "zho_Hant")
