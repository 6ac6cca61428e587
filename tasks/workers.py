"""Choosing where a run's chunks are computed."""

from ..core.settings import Settings
from ..pipeline.runner import Workers


def workers_for(settings: Settings) -> Workers:
    if settings.runner == "local" and not settings.ray_address:
        return Workers()
    from .ray_workers import RayWorkers

    return RayWorkers(settings)
