"""Small copies of the images behind a cloud."""

import base64
import io
from pathlib import Path

SIDE = 64


def thumbnail(path: str) -> str | None:
    """A data URL, or None if the file has gone or changed since it was encoded."""
    from nsc.models.media_files import UnreadableFile, read_image

    try:
        image = read_image(Path(path), least=SIDE)
    except UnreadableFile:
        return None
    image.thumbnail((SIDE, SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
