"""The reader of Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Sequence

import pandas as pd

from accord.errors import InputError, format_option, match_choice
from accord.formatting import format_names
from accord.io.headers import create_frame_from_rows
from accord.io.size_limits import enforce_byte_limit, enforce_shape_limits


def read_workbook(
    content: bytes, label: str, names: Sequence[str], sheet_name: str | None
) -> pd.DataFrame:
    """Return the cells of the sheet `sheet_name`, or of the only visible sheet with a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if zipfile.is_zipfile(io.BytesIO(content)):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        enforce_byte_limit(sum(member.file_size for member in members), label)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet_names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ] or workbook.sheet_names
        if sheet_name:
            sheet_names = [match_choice(sheet_name, workbook.sheet_names, f"{label} has no sheet")]
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in sheet_names
        }
    except CalamineError as error:
        raise ValueError(error) from error
    table_sheets = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1]
    if len(table_sheets) > 1:
        raise InputError(
            f"{label} has tables on sheets {format_names(table_sheets)}. "
            f"Select one with {format_option('sheet')}."
        )
    sheet = sheets[(table_sheets or sheet_names)[0]]
    enforce_shape_limits(sheet.height, sheet.width, label)
    frame = create_frame_from_rows(sheet.to_python(), label, names)
    return frame.mask(frame == "")
