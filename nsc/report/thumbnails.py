"""Small copies of the images behind a cloud."""

import base64
import io

SIDE = 64


def thumbnail(path: str) -> str | None:
    """A data URL, or None if the file has gone or changed since it was encoded."""
    from PIL import Image, ImageOps

    buffer = io.BytesIO()
    try:
        with Image.open(path) as image:
            image.thumbnail((SIDE, SIDE))
            ImageOps.exif_transpose(image).convert("RGB").save(buffer, "JPEG", quality=80)
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
