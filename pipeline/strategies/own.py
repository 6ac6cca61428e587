"""A user's own strategy, which is shown each sentence's candidates and gives its translation."""

from ...core.plugins import Own
from ...core.records import Sentence, SentenceResult
from ...core.strategy import Strategy, failed
from ...models.plugins import Plugin, load_plugin, plugin_recipe
from ..needs import Needs
from ..plan import Plan
from ..stages.candidates import prepare_candidates


def own(plan: Plan) -> tuple[Strategy, Needs]:
    """The candidates are cached, but the user's code runs every time."""
    name = plan.settings.strategy
    if isinstance(name, Own):
        plugin = Plugin(name.value, name, "strategy")
    else:
        plugin = load_plugin(plugin_recipe(name, "strategy"), "strategy")  # pyright: ignore[reportArgumentType]
    gather, needs = prepare_candidates(plan)

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        sources, pools = [sentence.text for sentence in sentences], gather(sentences)
        results = list(map(failed, sources))
        # A sentence whose candidates all failed is not asked about, and stays flagged.
        places = [place for place, pool in enumerate(pools) if pool and not plan.settings.dry_run]
        asked = [sources[place] for place in places], [pools[place] for place in places]
        plan.workspace.database.let_go()
        texts = plugin.translate(*asked, plan.source, plan.target) if places else []
        for place, source, pool, text in zip(places, *asked, texts, strict=True):
            same = next((candidate for candidate in pool if candidate.text == text), None)
            flags = list(same.flags) if same else plan.flags(source, text)
            if text.strip():
                results[place] = SentenceResult(
                    source, text, same.path if same else "own", flags, pool
                )
        return results

    return translate, needs
