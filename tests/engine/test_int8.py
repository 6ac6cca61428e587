"""int8: the kernels agree, outliers do no harm, and `auto` backs off where it is unsafe."""

import json
import shutil

import pytest
import sacrebleu
import torch
from safetensors.torch import load_file, save_file
from tiny_translators import LANGUAGES, save_tokenizer, tiny_m2m100

from pivotmt import translate
from pivotmt.core import cards
from pivotmt.engine import precision
from pivotmt.engine.loading import load_model
from pivotmt.engine.tuned import kernels
from pivotmt.engine.tuned.int8 import Int8Linear


def relative_error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


def test_every_kernel_here_gives_the_same_even_at_the_limits():
    generator = torch.Generator().manual_seed(0)
    weight = torch.randint(-63, 64, (70, 200), generator=generator).to(torch.int8)
    states = torch.rand(7, 200, generator=generator) * 2 - 1
    weight[0], weight[1], states[0], states[1] = 63, -63, 1, -1  # Sums that could saturate.
    scales = torch.rand(70, generator=generator)
    expected = ((states * 127).round().double() @ weight.double().t()).float() * scales
    assert kernels.WIDENED in kernels.kernel_seconds()
    for kernel in kernels.kernel_seconds():
        activations = kernel.activations(states.clone(), torch.ones(7, 1))
        assert kernel.prepare(weight, scales)(activations).equal(expected), kernel.name


def test_outlier_channels_and_rows_cost_no_accuracy():
    generator = torch.Generator().manual_seed(0)
    weight, bias, probe, states = (
        torch.randn(shape, generator=generator) for shape in [(64, 256), (64,), (50, 256), (9, 256)]
    )
    gains = torch.ones(256).index_fill(0, torch.tensor([3, 99]), 100)
    weight, probe, states = weight / gains, probe * gains, states * gains
    states[0] *= 1000
    layer = Int8Linear(lambda: weight, bias)
    assert layer(probe).equal(layer(probe)), "the call that calibrates computes like any other"
    assert relative_error(layer(states)[1:], (states @ weight.t() + bias)[1:]) < 0.025
    assert layer(torch.zeros(1, 256))[0].equal(bias)
    assert layer(states[1:2]).equal(layer(states)[1:2]), "a row must not depend on its batch"


def with_outliers(model, folder, gain=50):
    """The same function, but with a few channels of every layer's input `gain` times larger."""
    shutil.copytree(model, folder, copy_function=shutil.copyfile)
    weights = {name: w.float() for name, w in load_file(folder / "model.safetensors").items()}
    readers = {
        "self_attn_layer_norm": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
        "encoder_attn_layer_norm": ["encoder_attn.q_proj"],
        "final_layer_norm": ["fc1"],
        "fc1": ["fc2"],
        "self_attn.v_proj": ["self_attn.out_proj"],
    }
    channels = [5, 17, 30]
    for layer in [name.removesuffix("fc1.bias") for name in weights if name.endswith("fc1.bias")]:
        for writer in [writer for writer in readers if f"{layer}{writer}.bias" in weights]:
            weights[f"{layer}{writer}.weight"][channels] *= gain
            weights[f"{layer}{writer}.bias"][channels] *= gain
            for reader in readers[writer]:
                weights[f"{layer}{reader}.weight"][:, channels] /= gain
    save_file(weights, folder / "model.safetensors")
    return folder


@pytest.mark.long
def test_a_real_model_with_outliers_translates_as_in_fp32(mini, shared, tmp_path):
    lines = (shared / "data" / "multi30k" / "val.deu_Latn").read_text().split("\n")[:100]
    outliers = with_outliers(mini, tmp_path / "outliers")

    def output(model, precision):
        options = {"model": model, "precision": precision, "strategy": "direct", "beam_margin": 2}
        return translate(text="\n".join(lines), source="de", target="en", **options).text.split(
            "\n"
        )

    exact = output(mini, "fp32")
    assert output(outliers, "fp32") == exact
    assert sacrebleu.corpus_bleu(output(outliers, "int8"), [exact]).score > 88
    assert precision.Int8Trial(outliers, "nllb", "int8").is_safe()


def test_int8_is_checked_on_other_text_in_other_scripts(tmp_path, monkeypatch):
    """This model breaks in int8 on Thai alone, whose letters swamp a channel that nothing reads."""
    monkeypatch.setattr(precision, "has_fast_bf16", lambda device: False)
    monkeypatch.setattr(precision, "has_fast_int8", lambda: True)
    monkeypatch.setattr(precision, "_LEAST_INT8_WIDTH", 0)
    thai = [chr(code) for code in range(0xE01, 0xE4F)]
    languages = [*LANGUAGES, "tha_Thai"]
    size = save_tokenizer(tmp_path, ["<s>", "<pad>", "</s>", "<unk>"], languages, thai)
    model = tiny_m2m100(size)
    layers = [*model.model.encoder.layers, *model.model.decoder.layers]

    def chosen():
        model.save_pretrained(tmp_path)
        return precision.fastest_safe_precision(tmp_path, "nllb", "cpu")

    with torch.no_grad():
        model.model.decoder.layer_norm.weight *= 0.8
        model.model.shared.weight[:, 0] = 0
        model.model.shared.weight[-len(languages) - len(thai) : -len(languages), 0] = 9
        assert chosen() == "int8"
        for layer in layers:
            layer.fc2.weight[:, 0], layer.fc1.weight[0], layer.fc1.bias[0] = 0, 0, -3.5e6
            layer.fc1.weight[0, 0] = 1e6
        assert chosen() == "fp32"


@pytest.mark.parametrize(("has_bf16", "fallback"), [(False, "fp32"), (True, "bf16")])
def test_auto_takes_int8_only_where_it_is_safe(mini, monkeypatch, has_bf16, fallback):
    monkeypatch.setattr(precision, "has_fast_bf16", lambda device: has_bf16)
    monkeypatch.setattr(precision, "has_fast_int8", lambda: True)
    monkeypatch.setattr(precision, "_LEAST_INT8_WIDTH", 0)
    monkeypatch.setattr(precision, "_LEAST_CPU_BF16_WIDTH", 0)
    assert precision.fastest_safe_precision(mini, "nllb", "cpu") == "int8"
    monkeypatch.setattr("pivotmt.engine.tuned.int8.WEIGHT_LIMIT", 2)  # Far too few bits.
    assert precision.fastest_safe_precision(mini, "nllb", "cpu") == fallback


@pytest.mark.parametrize("precision", ["bf16", "fp16", "int8"])
def test_lower_precisions_run(tiny, precision):
    options = {"model": tiny, "precision": precision, "strategy": "maxens"}
    (segment,) = translate(text="Ein Mann", source="de", target="fr", **options).segments
    assert "failed" not in segment.flags and segment.translation


def test_int8_stays_on_the_cpu_of_a_machine_with_cuda(tiny, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert load_model(tiny, "nllb", "int8", "auto").stepper.device.type == "cpu"


def test_auto_chooses_anew_when_a_gpu_comes_into_use(monkeypatch):
    def name(has_driver, torch_version, visible):
        monkeypatch.setattr(cards, "_has_nvidia_driver", lambda: has_driver)
        monkeypatch.setattr(cards.metadata, "version", lambda package: torch_version)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        return cards.machine_name.__wrapped__("auto")

    without = [name(False, "2.9.0", "0"), name(True, "2.9.0+cpu", "0"), name(True, "2.9.0", "")]
    assert name(True, "2.9.0", "0") not in without
    assert name(True, "2.9.0", "0") == name(True, "2.10.0", "1")


def test_the_precision_command(tiny, cli, tmp_path):
    (text := tmp_path / "in.txt").write_text("Ein Mann geht.\nZwei Hunde.\n")
    options = ("--from", "de", "--to", "fr", "--model", tiny, "--strategy", "direct")
    options += ("--beam-margin", 2)
    assert (
        cli("translate", text, *options, "--precision", "fp32", "--out", tmp_path / "ref").code == 0
    )
    rows = json.loads(cli("precision", text, *options, "--ref", tmp_path / "ref", "--json").out)
    assert [row["precision"] for row in rows] == ["fp32", "bf16", "int8"]
    assert (rows[0]["same_as_fp32"], rows[0]["chrf++"]) == (1, 100)
    assert sum(row["auto"] for row in rows) == 1
    assert "| int8" in cli("precision", text, *options).out


@pytest.mark.parametrize("packs", [True, False])
@pytest.mark.parametrize("rows", [1, 9, 64, 201])
def test_a_float_layer_gives_torchs_product_for_any_number_of_rows(rows, packs):
    generator = torch.Generator().manual_seed(rows)
    weight, bias, states = (torch.randn(s, generator=generator) for s in [(48, 32), 48, (rows, 32)])
    found = kernels.float_linear(weight, bias, packs=packs)(states)
    torch.testing.assert_close(found, states @ weight.t() + bias)
