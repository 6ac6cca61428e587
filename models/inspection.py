"""Questions about a model or a device, which are asked before any task runs."""

from ..core.cards import TranslatorFacts
from ..core.errors import InputError
from ..core.recipes import Precision, Runtime, TranslationModel, Weights
from ..core.records import Json
from ..storage.weights import cached_snapshot, explain_hub_error, local_folder
from .loaded import using


def describe(weights: Weights, family: str | None) -> TranslatorFacts:
    from ..engine.inspection import describe_translator

    return describe_translator(local_folder(weights), weights.location, family)


def describe_encoder(weights: Weights) -> Json:
    """A sentence encoder's `languages`, as its model card lists them. Empty for another model."""
    from huggingface_hub import metadata_load

    folder = local_folder(weights)
    if not (folder / "modules.json").is_file():
        return {}
    card = ((folder / "README.md").is_file() and metadata_load(folder / "README.md")) or {}
    tags: list[object] = []
    for listed in (card.get("language"), card.get("language_bcp47")):
        tags += listed if isinstance(listed, list) else [listed]
    # YAML reads Norwegian's `no` as False.
    codes = {
        "no" if tag is False else str(tag).partition("-")[0] for tag in tags if tag is not None
    }
    return {"languages": sorted(codes - {"multilingual"})}


def choose_precision(weights: Weights, family: str, runtime: Runtime) -> Precision:
    """What `--precision auto` means here. A model that passes its trial stays loaded."""
    from ..engine.devices import using_threads
    from ..engine.precision import fastest_safe_precision

    def keep(precision: Precision, translator: object) -> None:
        model = TranslationModel(weights=weights, family=family, precision=precision)
        with using((model, runtime.device), lambda: translator):
            pass

    with using_threads(runtime.threads):
        return fastest_safe_precision(local_folder(weights), family, runtime.device, keep)


def describe_device(name: str) -> str:
    import torch

    from ..engine.devices import has_fast_bf16, resolve_device

    device = resolve_device(name)
    if device.type == "cuda":
        gpu = torch.cuda.get_device_properties(device)
        facts = f"{gpu.name}, {gpu.total_memory / 1e9:.0f} GB, {torch.cuda.device_count()} in all"
    else:
        facts = f"{torch.backends.cpu.get_cpu_capability()}, threads: {torch.get_num_threads()}"
    return f"{device} ({facts}), {'with' if has_fast_bf16(device) else 'without'} fast bf16"


def hub_model_state(name: str, commit: str | None) -> str:
    """Raises if the model is neither downloaded nor to be had."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    if folder := cached_snapshot(name, commit):
        return f"{name} is downloaded, at commit {folder.name[:12]}"
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json", revision=commit), timeout=5)
    except Exception as error:  # The hub's errors have no common base across its versions.
        raise InputError(f"Cannot get {name}: {explain_hub_error(name, error)}") from error
    return f"{name} is on the hub, and the first run will download it"
