import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from nsc.clouds.extraction import DEFAULT_INFO
from nsc.errors import NSCError
from nsc.models.download import revision_of
from nsc.models.loading import open_network
from nsc.models.states import resolve_layer
from nsc.options.model import Model, model_for
from tests.models.tiny import describe


def test_the_default_models_info_is_what_loading_it_finds():
    assert open_network(Model()).info == DEFAULT_INFO


def test_only_a_cache_miss_imports_torch_to_describe_a_model(small_bert, tmp_path, monkeypatch):
    info = describe(Model(small_bert), tmp_path)
    assert (info.depth, info.width, info.slot, info.has_head) == (3, 32, "mask", True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = """
import sys
from nsc.clouds.extraction import Model, Options, model_info
for model in Model(sys.argv[1]), Model():
    print(model_info(Options(model=model, cache_dir=sys.argv[2])))
print("torch" in sys.modules, "transformers" in sys.modules)
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script, small_bert, tmp_path], text=True
    )
    assert output.splitlines() == [str(info), str(DEFAULT_INFO), "False False"]


@pytest.mark.parametrize(("layer", "expected"), [(0, 0), (3, 3), (-1, 3), (-4, 0)])
def test_negative_layers_count_from_the_end(layer, expected):
    assert resolve_layer(replace(DEFAULT_INFO, depth=3), layer) == expected


@pytest.mark.parametrize("layer", [4, -5, 1.5, True, "2"])
def test_a_layer_the_model_lacks_is_refused(layer):
    with pytest.raises(NSCError, match="choose 0 to 3"):
        resolve_layer(replace(DEFAULT_INFO, depth=3), layer)


def test_saving_a_folder_again_changes_its_revision(small_bert, tmp_path):
    folder = shutil.copytree(small_bert, tmp_path / "model")
    before = revision_of(Model(folder))
    assert revision_of(Model(folder)) == before
    (folder / "model.safetensors").write_bytes((small_bert / "model.safetensors").read_bytes())
    assert revision_of(Model(folder)) != before


def test_what_is_not_a_model_gets_one_line(tmp_path):
    def refused(path, reason):
        with pytest.raises(NSCError, match=reason) as caught:
            describe(Model(path), tmp_path / "cache")
        assert "\n" not in str(caught.value)

    refused(tmp_path / "absent", "is not a folder")
    refused("not a name", "neither a folder nor a model")
    refused(tmp_path, "no readable config.json")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "resnet", "depths": [2, 2]}))
    refused(tmp_path / "config.json", "is a file")
    refused(tmp_path, "has no model.safetensors")
    (tmp_path / "model.safetensors").touch()
    refused(tmp_path, r"\(resnet\) is not one stack of layers")


def test_only_the_text_default_gives_way_to_a_modalitys_model():
    assert model_for("image", Model(pooling="first")) == Model(
        "facebook/dinov2-small", pooling="first"
    )
    assert model_for("audio", Model("mine")) == Model("mine")
    assert model_for("text", Model()) == Model()
