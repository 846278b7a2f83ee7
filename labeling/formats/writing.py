"""Write rows as JSON Lines, JSON, CSV, TSV, Excel or Parquet, by the file's extension."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from labeling.errors import InputError
from labeling.folder import check_destination, replacing
from labeling.formats.tables import FORMULA

Rows = Iterable[dict[str, Any]]

SPREADSHEETS = (".csv", ".tsv", ".xlsx")
EXTENSIONS = (".jsonl", ".json", *SPREADSHEETS, ".parquet")

_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767


def write_rows(path: Path, columns: pa.Schema, rows: Rows) -> None:
    """The file appears only once it is whole."""
    extension = path.suffix.lower()
    with _writing(path) as partial:
        if extension == ".parquet":
            _parquet(partial, columns, iter(rows))
        elif extension == ".xlsx":
            _excel(partial, columns.names, rows)
        elif extension in SPREADSHEETS:
            _separated(partial, columns.names, rows, "\t" if extension == ".tsv" else ",")
        else:
            _json(partial, rows, lines=extension == ".jsonl")


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    if path.suffix.lower() not in EXTENSIONS:
        raise InputError(f"{path.name}: the name must end in one of {', '.join(EXTENSIONS)}.")
    check_destination(path)
    with replacing(path) as partial:
        yield partial


def _json(path: Path, rows: Rows, lines: bool) -> None:
    with path.open("wb") as file:
        file.write(b"" if lines else b"[")
        for number, row in enumerate(rows):
            # Many readers split lines at these as well.
            text = msgspec.json.encode(row)
            for character in () if text.isascii() else "\x85\u2028\u2029":
                text = text.replace(character.encode(), b"\\u%04x" % ord(character))
            file.write(text + b"\n" if lines else (b",\n" if number else b"\n") + text)
        file.write(b"" if lines else b"\n]\n")


def _separated(path: Path, names: Sequence[str], rows: Rows, separator: str) -> None:
    with io.TextIOWrapper(data := io.BytesIO(), "utf-8", newline="") as text:
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(names)
        writer.writerows([_inert(row.get(name)) for name in names] for row in rows)
        text.flush()
        written = data.getvalue()
    # Without the mark, Excel reads UTF-8 as the local code page. Other readers do better without it.
    with path.open("wb") as file:
        file.writelines([b"" if written.isascii() else codecs.BOM_UTF8, written])


def _inert(cell: Any) -> Any:
    if (
        isinstance(cell, str)
        and FORMULA.match(cell)
        and not cell.removeprefix("-").replace(".", "", 1).isdecimal()
    ):
        return f"'{cell}"
    return cell


def _excel(path: Path, names: Sequence[str], rows: Rows) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        # Cells formatted as text stay text when someone edits them, so long ids keep their digits.
        sheet.set_column(0, len(names) - 1, 22, book.add_format({"num_format": "@"}))
        sheet.write_row(0, 0, names, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(map(row.get, names)):
                if number >= _EXCEL_ROWS or len(str(cell)) > _EXCEL_CHARACTERS:
                    raise InputError(
                        f"Excel holds {_EXCEL_ROWS:,} rows and {_EXCEL_CHARACTERS:,} characters a cell, "
                        "which "
                        f'conversation "{row[names[0]]}" goes past. Export as .csv, .jsonl or .parquet.'
                    )
                # A cell keeps 16 digits of a number, which is not always all of it.
                if isinstance(cell, float) and float(f"{cell:.16G}") != cell:
                    cell = repr(cell)
                if cell is not None and cell != "":
                    (sheet.write_string if isinstance(cell, str) else sheet.write_number)(
                        number, column, cell
                    )


def _parquet(path: Path, columns: pa.Schema, rows: Iterator[dict[str, Any]]) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(path, columns, compression="zstd") as writer:
        while part := list(islice(rows, 10_000)):
            writer.write_table(pa.Table.from_pylist(part, columns))
