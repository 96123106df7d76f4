import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import transformers
from PIL import Image

from nsc.api import pipeline
from nsc.cli.config import terms_and_gold, to_options
from nsc.clouds import cloud
from nsc.clouds.gather import gather as gather_clouds
from nsc.clouds.sources.media_folders import folder_classes, read_classes, sample_files
from nsc.errors import NSCError
from nsc.options.contexts import Contexts
from nsc.options.run import Options

LEAVES = ("shoes/boot", "shoes/sandal", "bag")
CLASSES = ["bag", "shoes", "boot", "sandal"]


def write_pictures(top, folders, count):
    rng = np.random.default_rng(0)
    for folder in folders:
        (top / folder).mkdir(parents=True)
        for number in range(count):
            pixels = rng.integers(0, 255, (8, 8, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(top / folder / f"{number}.PNG")
    return top


@pytest.fixture
def pictures(tmp_path):
    return write_pictures(tmp_path / "pictures", LEAVES, 30)


@pytest.fixture(scope="module")
def small_vit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small-vit")
    config = transformers.ViTConfig(
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        image_size=8,
        patch_size=4,
    )
    transformers.ViTModel(config).save_pretrained(folder)
    transformers.ViTImageProcessorPil(size={"height": 8, "width": 8}).save_pretrained(folder)
    return folder


@pytest.fixture
def gather(pictures, small_vit, tmp_path):
    def run(terms=CLASSES, **options):
        given = {"corpus": pictures, "model": small_vit, "cache_dir": tmp_path / "cache"}
        return gather_clouds(terms, Options(modality="image", **given | options))

    return run


def test_nesting_gives_classes_and_gold(pictures):
    (pictures / ".thumbnails").mkdir()
    shutil.copy(pictures / "bag/0.PNG", pictures / ".thumbnails")
    arcs = [("shoes", "boot"), ("shoes", "sandal")]
    assert folder_classes(pictures, "image") == (CLASSES, arcs)


def test_folders_that_share_a_name_are_told_apart(tmp_path):
    write_pictures(tmp_path, ["cars/other", "boats/Other"], 1)
    assert folder_classes(tmp_path, "image")[0] == ["boats", "boats/Other", "cars", "cars/other"]


def test_what_is_not_a_folder_of_classes_gets_one_line(pictures):
    for path, modality, reason in [
        (pictures / "bag/0.PNG", "image", "is not a folder"),
        (pictures / "bag", "image", "has 0 folders"),
        (pictures, "audio", "has 0 folders of audio"),
    ]:
        with pytest.raises(NSCError, match=reason):
            folder_classes(path, modality)
    (pictures / "bag/back").symlink_to(pictures)
    with pytest.raises(NSCError, match="links back"):
        folder_classes(pictures, "image")


def test_scarce_files_are_split_evenly_and_never_shared(pictures):
    shutil.copy(pictures / "shoes/boot/0.PNG", pictures / "shoes/copy.png")
    draw = sample_files(read_classes(pictures, "image"), "image", 64, seed=0)
    sizes = {name: len(files) for name, files in draw.files.items()}
    assert sizes == {"bag": 30, "shoes": 20, "boot": 20, "sandal": 20}
    assert len({Path(f).read_bytes() for files in draw.files.values() for f, _ in files}) == 90
    assert len(draw.copies) == 1
    first = [Path(file).parent.name for file, _ in draw.files["shoes"][:7]]
    assert min(first.count("boot"), first.count("sandal")) >= 3


def test_the_seed_alone_decides_the_draw(pictures, tmp_path):
    def contents(top, seed):
        draw = sample_files(read_classes(top, "image"), "image", 8, seed)
        return [[content for _, content in files] for files in draw.files.values()]

    moved = shutil.copytree(pictures, tmp_path / "moved")
    assert contents(pictures, 0) == contents(moved, 0) != contents(pictures, 1)


def test_files_left_out_are_named_and_counted_on_every_run(pictures, gather, caplog):
    (pictures / "bag/broken.jpg").write_text("no picture")
    (pictures / "bag/photo.heic").write_text("no picture")
    for _ in range(2):
        caplog.clear()
        assert gather().sampled[0].count == 30
        assert "broken.jpg: not an image" in caplog.text
        assert "Unreadable files left out: 1." in caplog.text
        assert "(1): 'bag/photo.heic'" in caplog.text


def test_only_a_changed_class_is_encoded_again(pictures, gather, capfd):
    first = gather()
    capfd.readouterr()
    part = gather(["boot", "bag"])
    assert "Files" not in capfd.readouterr().err
    np.testing.assert_array_equal(part.sampled[0].states, first.sampled[2].states)

    Image.new("RGB", (8, 8), "red").save(pictures / "bag/3.PNG")
    before, after = first.sampled[0], gather().sampled[0]
    assert "Files (30)" in capfd.readouterr().err
    changed = np.abs(after.states - before.states).max(axis=1) > 1e-5
    assert [Path(after.contexts[row]).name for row in np.flatnonzero(changed)] == ["3.PNG"]


def test_a_large_class_keeps_a_bounded_sample_and_exact_moments(gather, monkeypatch, tmp_path):
    whole = gather(contexts=Contexts(max=None)).sampled[0]
    monkeypatch.setattr(cloud, "SAMPLE_LIMIT", 10)
    bounded = gather(contexts=Contexts(max=None), cache_dir=tmp_path / "other").sampled[0]
    assert (len(bounded.states), bounded.count) == (10, 30)
    ours, exact = (c.moments.factor("uncentered") for c in (bounded, whole))
    np.testing.assert_allclose(ours.T @ ours, exact.T @ exact, atol=1e-8)


def test_a_class_that_is_absent_or_too_small_is_named(pictures, gather):
    with pytest.raises(NSCError, match="no class 'hat'"):
        gather(["bag", "hat"])
    (pictures / "hat").mkdir()
    Image.new("RGB", (8, 8)).save(pictures / "hat/only.png")
    with pytest.raises(NSCError, match="'hat' would get fewer"):
        gather(["bag", "hat"])


def test_synthesised_sounds_give_their_hierarchy(tmp_path, config):
    rng = np.random.default_rng(0)
    makers = {
        "tones/low": lambda t: np.sin(2 * np.pi * rng.uniform(150, 250) * t),
        "tones/high": lambda t: np.sin(2 * np.pi * rng.uniform(2000, 3000) * t),
        "noise": lambda t: rng.uniform(-1, 1, len(t)),
    }
    for folder, make in makers.items():
        (tmp_path / "sounds" / folder).mkdir(parents=True)
        for number in range(4 if folder == "noise" else 6):
            rate, suffix = [(8_000, "wav"), (22_050, "flac"), (44_100, "wav")][number % 3]
            file = tmp_path / "sounds" / folder / f"{number}.{suffix}"
            soundfile.write(file, 0.5 * make(np.arange(rate // 2) / rate), rate)
    cfg = config(
        "config",
        "modality=audio",
        f"corpus.path={tmp_path}/sounds",
        f"cache_dir={tmp_path}/cache",
        "contexts.min=4",
        "resamples=0",
    )
    options = to_options(cfg)
    result = pipeline.run(*terms_and_gold(cfg, options), options)
    assert result.provenance["model"] == "openai/whisper-tiny"
    assert result.metrics["direction_accuracy"] == 1
    assert set(result.graph.in_edges(["tones", "low", "high"])) == {
        ("tones", "low"),
        ("tones", "high"),
    }
    assert "frequency" not in result.baselines
