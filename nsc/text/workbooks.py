"""Excel workbooks."""

import csv
import io
import warnings
import zipfile

from nsc.errors import NSCError

# A sheet's XML is several times the size of its cells as text.
_MARKUP_FACTOR = 4


def sheets_as_text(data: bytes, name: str, limit: int) -> list[str]:
    """Each filled sheet as tab-separated text, starting with the one that the workbook opens on."""
    import openpyxl

    too_large = NSCError(f"{name} holds more than the limit of {limit >> 20} MB; shorten it.")
    texts: list[str] = []
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MARKUP_FACTOR * limit:
                raise too_large
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in sorted(book.worksheets, key=lambda sheet: sheet is not book.active):
                text, room = io.StringIO(), limit - sum(map(len, texts))
                writer = csv.writer(text, delimiter="\t", lineterminator="\n")
                sheet.reset_dimensions()  # some programs record a wrong size
                for cells in sheet.iter_rows(values_only=True):
                    writer.writerow(cells)
                    if text.tell() > room:
                        raise too_large
                texts.append(text.getvalue())
    except NSCError:
        raise
    except Exception as error:  # a damaged workbook fails in many ways
        raise NSCError(f"{name} is not a readable workbook; save it again as .xlsx.") from error
    return [text for text in texts if text.strip('\t\n"')] or [""]
