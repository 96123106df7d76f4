"""White space, reduced in compiled code. A regular expression takes thirty times as long."""

import numba
import numpy as np

_SPACE, _NEWLINE, _RETURN, _PAGE_BREAK = b" \n\r\f"


def squeeze(text: str) -> str:
    """Each run of white space becomes a space, a blank line, or two for a page break."""
    raw = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return str(_squeeze(raw).data, "utf-8")


@numba.njit(cache=True, nogil=True)
def _squeeze(raw: np.ndarray) -> np.ndarray:
    out = np.empty(3 * len(raw), np.uint8)
    size = place = 0
    while place < len(raw):
        byte = raw[np.uint64(place)]
        following = raw[np.uint64(min(place + 1, len(raw) - 1))]
        # One test passes letters and lone spaces alike, so the processor seldom mispredicts it.
        if np.int64(byte) + np.int64(following > _SPACE) > _SPACE:
            out[np.uint64(size)] = byte
            size, place = size + 1, place + 1
            continue
        lines = pages = last = 0
        while place < len(raw) and raw[np.uint64(place)] <= _SPACE:
            byte = raw[np.uint64(place)]
            lines += (byte == _RETURN) | (byte == _NEWLINE) & (last != _RETURN)
            pages += byte == _PAGE_BREAK
            last = byte
            place += 1
        width = 3 if pages else 2 if lines > 1 else 1
        for _ in range(width):
            out[np.uint64(size)] = _SPACE if width == 1 else _NEWLINE
            size += 1
    return out[:size]
