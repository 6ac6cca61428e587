"""A flow run's name, which says what the run does unless a person typed one."""

from coolname.data import config as word_lists
from prefect.client.schemas.objects import FlowRun

from ...core.records import Json

# Prefect does not record where a name came from. It makes up two of these, as in "brave-otter".
_RANDOM_WORDS = {word for one in word_lists.values() for word in one.get("words", ())}


def is_typed(flow_run: FlowRun) -> bool:
    """Only a deployment's run that was started by hand can have been given a name."""
    if not flow_run.deployment_id or flow_run.auto_scheduled:
        return False
    words = flow_run.name.split("-")
    return len(words) < 2 or not _RANDOM_WORDS.issuperset(words)


def plain_name(flow_name: str, form: Json) -> str:
    """The name until the request has been checked, which a run keeps if it is refused."""
    command = flow_name.removeprefix("pivotmt-").replace("-", " ")
    source, target = (str(form.get(side) or "").strip() for side in ("source", "target"))
    return f"{command} {source}→{target}" if source and target else command
