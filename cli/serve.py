"""`pivotmt serve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..core.settings.load import load_settings
from ..deployments.schedules import Deployment
from ..deployments.serve import serve
from .options import Options, given, with_settings


@with_settings("serve")
def command(
    config_file: Annotated[Path | None, Parameter(name="CONFIG")] = None,
    /,
    *,
    port: int = 4200,
    options: Options = None,
) -> None:
    """Run a config's schedules, with the Prefect UI, until Ctrl-C or SIGTERM.

    Parameters
    ----------
    config_file
        A TOML file with deployments. Without any, runs can be started from the UI's forms.
    port
        The port on 127.0.0.1, unless a Prefect server is configured. 0 takes any free one.
    """
    flags = given(options)
    config = load_settings(flags | ({"config": config_file} if config_file else {}), "serve").config
    flags.pop("config", None)
    serve(config, port, flags, _announce)


def _announce(address: str, login: str | None, deployments: Sequence[Deployment]) -> None:
    for deployment in deployments:
        print(f"{deployment.name}: {deployment.command}, {deployment.when}")
    if login:
        print(f"The password is in {login}.")
    print(f"The Prefect UI is at {address}. Ctrl-C stops serving.", flush=True)
