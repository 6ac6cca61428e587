"""The flows under the names that `prefect.yaml` files use. Their names and parameters are public.

A parameter that is left empty comes from the config or the environment.
"""

from ..evaluation.evaluate import evaluate_flow
from ..evaluation.select import select_flow
from ..files.translate import translate_flow
from ..training.distil import distil_flow

translate = translate_flow.in_prefect
evaluate = evaluate_flow.in_prefect
select = select_flow.in_prefect
distil = distil_flow.in_prefect
