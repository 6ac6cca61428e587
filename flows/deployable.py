"""The flows under the names that `prefect.yaml` files use. Their names and parameters are public.

A parameter that is left empty comes from the config or the environment.
"""

from .evaluate import evaluate
from .select import select
from .sync import sync
from .train import distil
from .translate import translate

__all__ = ["distil", "evaluate", "select", "sync", "translate"]
