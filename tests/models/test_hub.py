import json
import shutil
import subprocess
import sys

import pytest

from nsc.errors import NSCError
from nsc.models.hub import describe, resolve_layer
from nsc.options.model import Model, model_for


def test_a_downloaded_model_is_described_offline_and_without_torch(monkeypatch):
    info = describe(Model())
    assert (info.depth, info.width, info.slot, info.has_head) == (12, 768, "mask", True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = """
import sys
from nsc.models.hub import Model, describe
print(describe(Model()).revision, "torch" in sys.modules, "transformers" in sys.modules)
try:
    describe(Model("nobody/nothing"))
except ValueError as error:
    print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert output[0].split() == [info.revision, "False", "False"]
    assert len(output) == 2
    assert output[1].startswith("Cannot fetch model.name=nobody/nothing")


@pytest.mark.parametrize(("layer", "expected"), [(0, 0), (3, 3), (-1, 3), (-4, 0)])
def test_negative_layers_count_from_the_end(small_bert, layer, expected):
    assert resolve_layer(describe(Model(small_bert)), layer) == expected


@pytest.mark.parametrize("layer", [4, -5, 1.5, True, "2"])
def test_a_layer_the_model_lacks_is_refused(small_bert, layer):
    with pytest.raises(NSCError, match="choose 0 to 3"):
        resolve_layer(describe(Model(small_bert)), layer)


def test_saving_a_folder_again_changes_its_revision(small_bert, tmp_path):
    folder = shutil.copytree(small_bert, tmp_path / "model")
    before = describe(Model(folder)).revision
    assert describe(Model(folder)).revision == before
    (folder / "model.safetensors").write_bytes((small_bert / "model.safetensors").read_bytes())
    assert describe(Model(folder)).revision != before


def test_what_is_not_a_model_gets_one_line(tmp_path):
    def refused(path, reason):
        with pytest.raises(NSCError, match=reason) as caught:
            describe(Model(path))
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
