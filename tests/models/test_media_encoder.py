import sys

import numpy as np
import pytest
import soundfile
import torch
import transformers
from PIL import Image
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from nsc.errors import NSCError
from nsc.models.download import locate
from nsc.models.media_encoder import MediaEncoder
from nsc.models.media_files import UnreadableFile, read_image, read_sound
from nsc.options.model import Model, Trainer
from tests.models import tiny

CPU = Trainer(accelerator="cpu")


def states(encoder, files, layer):
    found = []
    encoder.encode([files], lambda _, part: found.append(part[layer]), layers=[layer])
    return np.vstack(found)


def chirp(rate, seconds=1.0, start=300):
    time = np.arange(int(rate * seconds)) / rate
    return (0.4 * np.sin(2 * np.pi * (start + 400 * time) * time)).astype(np.float32)


@pytest.mark.parametrize("name", ["facebook/dinov2-small", "google/vit-base-patch16-224"])
def test_image_states_equal_the_plain_pass(name, tmp_path):
    rng = np.random.default_rng(0)
    files = [tmp_path / "wide.png", tmp_path / "tall.png"]
    for file, shape in zip(files, [(20, 30, 3), (40, 9, 3)], strict=True):
        Image.fromarray(rng.integers(0, 255, shape, dtype=np.uint8)).save(file)
    folder = locate(Model(name))
    inputs = AutoImageProcessor.from_pretrained(folder, backend="pil")(
        Image.open(files[1]), return_tensors="pt"
    )
    with torch.no_grad():
        network = transformers.AutoModel.from_pretrained(folder)
        hidden = network(**inputs, output_hidden_states=True).hidden_states
    ours = states(MediaEncoder(Model(name), CPU, "image"), files, 2)
    np.testing.assert_allclose(ours[1], hidden[2][0].mean(dim=0), atol=1e-3)
    ours = states(MediaEncoder(Model(name, pooling="first"), CPU, "image"), files[1:], 12)
    np.testing.assert_allclose(ours[0], hidden[12][0, 0], atol=1e-3)


@pytest.mark.parametrize("name", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_sound_states_equal_the_plain_pass_at_any_sample_rate(name, tmp_path):
    files = [tmp_path / name for name in ("plain.wav", "stereo.wav", "other.flac")]
    soundfile.write(files[0], chirp(16_000), 16_000, subtype="FLOAT")
    soundfile.write(files[1], np.stack([chirp(44_100)] * 2, axis=1), 44_100, subtype="FLOAT")
    soundfile.write(files[2], chirp(8_000, seconds=0.6, start=1200), 8_000)
    folder = locate(Model(name))
    inputs = transformers.AutoFeatureExtractor.from_pretrained(folder)(
        chirp(16_000), sampling_rate=16_000, return_tensors="pt"
    )
    network = transformers.AutoModel.from_pretrained(folder)
    with torch.no_grad():
        body = network.encoder if "whisper" in name else network
        # Both models give 50 frames a second.
        expected = body(**inputs, output_hidden_states=True).hidden_states[2][0, :50].mean(dim=0)
    plain, stereo, other = states(MediaEncoder(Model(name), CPU, "audio"), files, 2)
    np.testing.assert_allclose(plain, expected, atol=1e-3)
    assert np.linalg.norm(stereo - plain) < 0.1 * np.linalg.norm(other - plain)


def test_every_way_of_saving_a_picture_reads_as_that_picture(tmp_path):
    grey = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10
    grey[0, 0] = 255
    picture = Image.fromarray(grey)
    picture.save(tmp_path / "grey.png")
    picture.convert("P").save(tmp_path / "palette.gif")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    clear = picture.convert("RGBA")
    clear.putpixel((0, 0), (0, 0, 0, 0))
    clear.save(tmp_path / "clear.png")
    turn = Image.Exif()
    turn[0x0112] = 6
    picture.rotate(90, expand=True).save(tmp_path / "turned.png", exif=turn)
    for file in tmp_path.iterdir():
        np.testing.assert_array_equal(read_image(file), np.dstack([grey] * 3), err_msg=file.name)


def test_files_that_cannot_serve_say_why(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:900])
    Image.new("L", (5000, 2)).save(tmp_path / "strip.png")
    (tmp_path / "text.wav").write_text("not a sound")
    soundfile.write(tmp_path / "click.wav", np.zeros(10), 16_000)
    soundfile.write(tmp_path / "nan.wav", np.full(8000, np.nan), 16_000, subtype="FLOAT")
    for read, name, reason in [
        (read_image, "cut.png", "truncated"),
        (read_image, "strip.png", "times as long"),
        (read_image, "text.wav", "not an image"),
        (read_sound, "text.wav", "not recognised"),
        (read_sound, "click.wav", "shorter than"),
        (read_sound, "nan.wav", "NaN"),
    ]:
        with pytest.raises(UnreadableFile, match=f"{name} .*{reason}"):
            read(tmp_path / name)


def test_a_long_sound_is_read_up_to_the_limit(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros(40_000), 1000)
    samples, rate, more = read_sound(tmp_path / "long.wav")
    assert (len(samples), rate, more) == (30_000, 1000, True)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "soundfile", None)
    with pytest.raises(NSCError, match=r'pip install "\.\[audio\]"'):
        read_sound(tmp_path / "any.wav")


def test_a_text_model_is_refused(small_bert):
    with pytest.raises(NSCError, match="reads text"):
        MediaEncoder(Model(small_bert), CPU, "image")


def test_equal_sounds_get_equal_states_from_a_named_or_loaded_half_precision_model(tmp_path):
    sizes = {
        "d_model": 16,
        "encoder_ffn_dim": 16,
        "decoder_ffn_dim": 16,
        "max_source_positions": 50,
    }
    sizes |= {"encoder_layers": 2, "encoder_attention_heads": 2, "decoder_attention_heads": 2}
    network = transformers.WhisperModel(transformers.WhisperConfig(decoder_layers=1, **sizes))
    reader = transformers.WhisperFeatureExtractor(chunk_length=1)
    tiny.save(tmp_path / "model", network, reader)
    soundfile.write(tmp_path / "chirp.wav", chirp(16_000), 16_000)
    files = [tmp_path / "chirp.wav"] * 24
    half = Trainer(accelerator="cpu", precision="bf16-true")
    named = states(MediaEncoder(Model(tmp_path / "model"), half, "audio"), files, 2)
    assert len(np.unique(named, axis=0)) == 1
    loaded = MediaEncoder(Model(network.bfloat16(), tokenizer=reader), CPU, "audio")
    np.testing.assert_array_equal(states(loaded, files[:1], 2), named[:1])
    assert network.training
