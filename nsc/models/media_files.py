"""Reading an image or a sound."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from nsc.errors import NSCError
from nsc.models.download import first_line

SUFFIXES = {
    "image": (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"),
    "audio": (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff"),
}
SHORTEST_SOUND, LONGEST_SOUND = 0.05, 30  # seconds
# Resizing the short side of a thinner strip to the model's size would fill memory.
_LONGEST_ASPECT = 50
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF")


class UnreadableFile(NSCError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"Cannot read {self.path} ({self.reason}); repair or remove it."


def read_image(path: Path, least: int | None = None) -> Image.Image:
    """The picture as a viewer shows it: upright, in RGB, and on white where it is transparent.

    With `least`, a JPEG may come back smaller, and sooner, with sides of at least that many pixels.
    """
    try:
        with Image.open(path, formats=_IMAGE_FORMATS) as stored:
            if least:
                stored.draft(None, (least, least))
            image = ImageOps.exif_transpose(stored)
        if max(image.size) > _LONGEST_ASPECT * min(image.size):
            raise ValueError(f"more than {_LONGEST_ASPECT} times as long as it is wide")
        if image.mode in ("I", "F"):
            raise ValueError("32-bit pixels have no fixed range, so save it with 8 or 16")
        if image.mode.startswith("I;16"):
            # Pillow would clip these to 255 rather than scale them.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    except Image.UnidentifiedImageError as error:
        raise UnreadableFile(path, "not an image") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadableFile(path, first_line(error)) from error


def read_sound(path: Path) -> tuple[np.ndarray, int, bool]:
    """The first `LONGEST_SOUND` seconds in mono, the sample rate, and whether more follows."""
    soundfile = _soundfile()
    try:
        with path.open("rb") as stream, soundfile.SoundFile(stream) as file:
            rate, total = file.samplerate, file.frames
            samples = file.read(LONGEST_SOUND * rate, dtype="float32", always_2d=True).mean(axis=1)
    except soundfile.LibsndfileError as error:
        raise UnreadableFile(path, error.error_string.rstrip(".")) from error
    except OSError as error:
        raise UnreadableFile(path, first_line(error)) from error
    if len(samples) < SHORTEST_SOUND * rate:
        raise UnreadableFile(path, f"shorter than {SHORTEST_SOUND} seconds")
    if not np.isfinite(samples).all():
        raise UnreadableFile(path, "holds NaN or infinity")
    return samples, rate, total > LONGEST_SOUND * rate


def _soundfile() -> Any:
    try:
        import soundfile
    except ImportError as error:
        raise NSCError(
            'modality=audio needs the audio extra; run pip install ".[audio]" in NSC\'s folder.'
        ) from error
    return soundfile
