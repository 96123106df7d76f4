"""Excel workbooks."""

import csv
import io
import warnings
import zipfile

from nsc.errors import NSCError

# A sheet's XML is about ten times the size of its cells as text.
_MARKUP_FACTOR = 4


def sheet_as_text(data: bytes, name: str, limit: int) -> str:
    """The sheet that the workbook opens on, as tab-separated text."""
    import openpyxl

    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    too_large = NSCError(f"{name} holds more than the limit of {limit >> 20} MB; shorten it.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MARKUP_FACTOR * limit:
                raise too_large
        with warnings.catch_warnings(action="ignore"):
            sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).active
            sheet.reset_dimensions()  # some programs record a wrong size
            for cells in sheet.iter_rows(values_only=True):
                writer.writerow(cells)
                if text.tell() > limit:
                    raise too_large
    except NSCError:
        raise
    except Exception as error:  # a damaged workbook fails in many ways
        raise NSCError(f"{name} is not a readable workbook; save it again as .xlsx.") from error
    return text.getvalue()
