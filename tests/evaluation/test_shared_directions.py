"""Systems that ran different directions are compared only where they all ran."""

from types import SimpleNamespace

from pivotmt.core.evaluation import Score, SystemRecord
from pivotmt.evaluation.report.figures import costs, failure_rates
from pivotmt.evaluation.report.tables import score_tables
from pivotmt.evaluation.report.verdict import winner
from pivotmt.formats.exports import to_markdown

CS, EN = "deu_Latn:ces_Latn", "deu_Latn:eng_Latn"
# A system and a direction, with its chrF, its hallucinations and its seconds.
UNEVEN = [("direct", CS, 30, 8, 1), ("pivot:en", CS, 35, 6, 2), ("direct", EN, 60, 0, 5)]


def run_of(rows):
    scores, systems = [], []
    for system, direction, chrf, rate, seconds in rows:
        best = chrf == max(row[2] for row in rows if row[1] == direction)
        for metric, value in [("chrF", chrf), ("Rate", rate)]:
            numbers = value, value, value, None, best
            is_rate = metric == "Rate"
            scores.append(Score(system, None, direction, metric, *numbers, "", metric, is_rate))
        systems.append(SystemRecord(system, direction, "", seconds=seconds, lead_metric="chrF"))
    return SimpleNamespace(scores=scores, systems=systems)


def bars(charts):
    return {chart.title: {bar.name: bar.text for bar in chart.bars} for chart in charts}


def test_the_verdict_the_average_and_the_charts_agree():
    run = run_of(UNEVEN)
    assert winner(run.scores, run.systems).startswith(
        "pivot:en scores best on deu→ces: chrF 35.00, against 30.00 for direct. It is significantly"
    )
    assert bars(failure_rates(run)) == {"Rate on deu→ces": {"direct": "8.0", "pivot:en": "6.0"}}
    assert bars(costs(run)) == {"Seconds on deu→ces": {"direct": "1.0", "pivot:en": "2.0"}}
    tables = to_markdown(score_tables(run.scores))
    assert "| direct | 30.00 ±0.0 | **60.00** ±0.0 | 30.00 |" in tables
    assert "| pivot:en | **35.00** ±0.0 | – | 35.00 |" in tables
    assert "–: the system has no score there" in tables and "only on deu→ces" in tables


def test_without_a_shared_direction_each_is_judged_alone():
    run = run_of([*UNEVEN, ("pivot:cs", EN, 50, 1, 9)])
    verdict = winner(run.scores, run.systems)
    assert "pivot:en scores best on deu→ces" in verdict
    assert "direct scores best on deu→eng" in verdict
    assert list(bars(costs(run))) == ["Seconds on deu→ces", "Seconds on deu→eng"]
    assert "Average" not in to_markdown(score_tables(run.scores))
