import csv
import json
import re
import shutil

import pytest

from pivotmt import InputError, evaluate, score, select, write_report

AWKWARD = "=a|b_&<i>*%"
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!--"
ARABIC = "NASA وكالة الفضاء الأمريكية."


@pytest.fixture
def scored(write):
    references = ["سطر أول طويل جدا", ARABIC, "سطر ثالث"]
    outputs = [write(AWKWARD, [references[0], MARKUP, "سطر"]), write("copy", references)]
    published = write("published.tsv", ["direction\tmetric\tcopy", "en:ar\tchrf\t99.5"])
    return score(
        outputs, reference=outputs[1], source="en", target="ar", published=published
    ).summary["run"]


@pytest.fixture
def report(tmp_path):
    def read(name="report.html", *run, **options):
        write_report(*run, out=tmp_path / name, **options)
        return (tmp_path / name).read_text()

    return read


def test_names_stay_text_in_every_export(scored, report):
    assert r"| =a\|b\_\&\<i\>\*% |" in report("r.md")
    assert r"=a$|$b\_\&$<$i$>$$^*$\% & " in report("r.tex")
    rows = list(csv.DictReader(report("r.csv").splitlines()))
    assert rows[0]["system"] == f"'{AWKWARD}"
    assert [row["published"] for row in rows if row["published"]] == ["99.5"]
    page = report()
    assert "<i>*%" not in page and "<img" not in page and "[99.5]" in page
    assert not re.search(r"""(src|href)=["'](?!#)|https?://|url\(""", page)


def test_a_run_is_found_by_the_beginning_of_its_id(scored, report, write):
    later = score(write("later", ["a"]), reference=write("ref", ["a"]), target="de").summary["run"]
    assert later in report()
    assert scored in report("r.html", scored[:-1])
    with pytest.raises(InputError, match="Several runs"):
        report("r.html", scored[:2])
    with pytest.raises(InputError, match="no run 'x'"):
        report("r.html", "x")


def test_a_report_creates_no_database(cli, tmp_path):
    result = cli("report", "--db", tmp_path / "typo.duckdb", "--out", tmp_path / "r.html")
    assert result.code == 2 and list(tmp_path.iterdir()) == []


def test_segments_caps_the_page_at_the_worst(scored, report):
    page = report(segments=1)
    assert '"line":2' in page and '"line":1' not in page


def test_a_selection_has_a_report(tiny, corpus, report):
    select(model=tiny, corpus=corpus, source="de", target="cs", limit=1, precision="fp32", beam=1)
    assert "via Spanish" in report()
    assert report("r.csv").startswith("direction,metric,path,score,sentences")


def test_the_figures_of_an_evaluation(tiny, corpus, write, report):
    systems = [f'[[systems]]\nname = "top {k}"\ntop_k = {k}' for k in (1, 2)]
    settings = {"model": tiny, "corpus": corpus, "config": write("k.toml", systems), "limit": 2}
    settings |= {
        "directions": "de:cs",
        "strategy": "best",
        "ranker": "fixed",
        "pivots": "direct,en",
    }
    settings |= {"candidates": "pivots", "precision": "fp32", "beam": 1, "experiment": "k"}
    first = evaluate(**settings)
    assert first.systems[0].top_shares == [{"direct": 1}, {"direct": 0.5, "eng_Latn": 0.5}]
    assert first.systems[0].path_scores["direct"] == first.scores[2].score
    evaluate(**settings | {"pivots": "en,direct"})
    page = report()
    sections = "results paths rates costs top-k changes history signatures segments"
    assert re.findall(r'<section id="(.+?)"', page) == sections.split()
    assert re.findall(r'<a href="#(.+?)"', page) == sections.split()
    assert "BLEU against k" in page and "via English (candidate)" in page
    assert "settings: pivots was" in page
    assert "Scores over runs" not in report("first.html", first.summary["run"])


def test_strategies_are_averaged_over_models(tiny, corpus, write, tmp_path):
    shutil.copytree(tiny, tmp_path / "twin")
    config = write("m.toml", ['[[systems]]\nname = "A"\n[[systems]]\nname = "B"\nmodel = "twin"'])
    settings = {"model": tiny, "corpus": corpus, "directions": "de:cs", "precision": "fp32"}
    settings |= {"strategies": "direct,pivot:en", "metrics": "chrf", "limit": 1, "beam": 1}
    direct, pivot, *_ = evaluate(config=config, out=tmp_path / "r.md", **settings).scores
    table = (tmp_path / "r.md").read_text().partition("chrF, mean of the 2 models")[2]
    assert f"| Average | {direct.score:.2f} | {pivot.score:.2f} |" in table


def test_the_verdict_comes_first(scored, report):
    header = report().partition("</header>")[0]
    assert "copy scores best: chrF++ 100.00, against" in header and "is not significant" in header


def test_a_segment_shows_every_view_under_one_name(tiny, corpus, report):
    settings = {"model": tiny, "corpus": corpus, "directions": "de:cs", "precision": "fp32"}
    evaluate(strategies="pivot:en,maxens,auto", pivots="en,fr", limit=1, beam=2, **settings)
    [direction] = json.loads(re.search(r'application/json">(.+?)</script>', report())[1])
    pivot, maxens, auto = direction["segments"][0]["outputs"]
    assert [path["name"] for path in pivot["paths"]] == ["via English"]
    assert [path["name"] for path in maxens["paths"]] == ["via English", "via French"]
    names = [path["name"] for path in auto["paths"]]
    assert names[:3] == ["direct", "via English", "via French"] and len(set(names)) == len(names)
    assert not any("#" in name or "German" in name for name in names)
    chosen = [one["text"] for path in auto["paths"] for one in path["texts"] if one["chosen"]]
    assert chosen == [auto["text"]]


def test_directions_by_metrics_and_the_overlap_of_rankers(tiny, corpus, write, report):
    rankers = ["fixed", "oracle"]
    config = write("r.toml", [f'[[systems]]\nname = "{n}"\nranker = "{n}"' for n in rankers])
    settings = {"model": tiny, "corpus": corpus, "precision": "fp32", "beam": 1, "limit": 4}
    settings |= {"strategy": "best", "pivots": "en,fr", "top_k": 2, "candidates": "direct,pivots"}
    details = config.with_name("details.jsonl")
    result = evaluate(
        config=config, directions="de:cs,cs:de", metrics="bleu,chrf", details=details, **settings
    )
    tops = [
        sorted(candidate["text"] for candidate in line["sentences"][0]["candidates"][:2])
        for line in map(json.loads, details.read_text().splitlines()[:8])
    ]
    same = sum(one == other for one, other in zip(tops[:4], tops[4:], strict=True))
    # Two of three candidates always have one in common.
    assert result.systems[0].top_overlaps == {"oracle": [0, 4 - same, same]}
    markdown = report("r.md")
    assert f"| fixed and oracle | deu→ces | 4 | {same / 4:.1%} | 100.0% |" in markdown
    assert "| System | deu→ces BLEU | deu→ces chrF | ces→deu BLEU | ces→deu chrF |" in markdown
    row = " | ".join(f"{score.score:.2f}" for score in result.scores if score.system == "fixed")
    assert f"| fixed | {row} |" in markdown.replace("*", "")
    assert r"\multicolumn{2}{c}{deu$\rightarrow$ces}" in report("r.tex")
    assert 'colspan="2">ces→deu' in report() and "Overlap of the rankers" in report()
