"""CSV as spreadsheets save it: any usual separator or letter case, empty rows, a title above the header."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from scribal.errors import UnreadableFile

Rows = list[tuple[int, dict[str, str]]]  # each with its line number, and its cells by lower-case column
Records = Iterator[tuple[int, list[str]]]  # each with the line on which it starts
SEPARATORS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_LINES_ABOVE_HEADER = 1000
_LONGEST_LINE = 200_000  # characters
_FILE_NAME = re.compile(r".+\.\w{2,5}")


@dataclass(frozen=True)
class Table:
    header: list[str]  # in lower case
    records: Records  # read as they are asked for, each with a cell for every column


def read_table(path: Path, required: str) -> Rows:
    """The rows below the first line that names the `required` column."""
    with open_table(path, lambda names: required in names, f"a '{required}' column") as table:
        return [(line, dict(zip(table.header, cells, strict=True))) for line, cells in table.records]


@contextmanager
def open_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Iterator[Table]:
    """The table below the first line whose lower-case cells pass `is_header`. `wanted` says what that looks for."""
    if path.suffix.lower() in WORKBOOKS:
        raise UnreadableFile(path, "it is a workbook, which cannot be read; save its sheet as 'CSV UTF-8'")
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = _lines(path, file)
            top = list(islice(lines, _LINES_ABOVE_HEADER))
            for separator in SEPARATORS:
                if found := _find_header(path, top, separator, is_header):
                    start, header = found
                    records = _records(path, chain(top[start - 1 :], lines), separator, start, len(header))
                    yield Table(header, _below_header(path, records, header, separator))
                    return
    except UnicodeDecodeError as error:
        raise UnreadableFile(path, "not UTF-8 text; save it as 'CSV UTF-8'") from error
    except OSError as error:
        raise UnreadableFile(path, f"{error.strerror}; check the path and its permissions") from error
    raise UnreadableFile(path, f"no header row names {wanted}; add one, and save as 'CSV UTF-8'")


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise UnreadableFile(path, f"a line is over the limit of {_LONGEST_LINE:,} characters; check the file")
        yield line


def _find_header(
    path: Path, lines: list[str], separator: str, is_header: Callable[[list[str]], bool]
) -> tuple[int, list[str]] | None:
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    with suppress(csv.Error):  # under the wrong separator, quotes need not pair up
        for cells in reader:
            header = [cell.strip().lower() for cell in cells]
            if is_header(header):
                if repeated := sorted(name for name in header if name and header.count(name) > 1):
                    raise UnreadableFile(path, f"two columns are named '{repeated[0]}'; remove one")
                return start, header
            start = reader.line_num + 1
    return None


def _records(path: Path, lines: Iterable[str], separator: str, start: int, width: int) -> Records:
    """The csv module reads on past a quote that is never closed, so records of several lines are checked."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in chain(lines, ["\n"]):  # the extra line shows up an open quote in the last row
            taken.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1:
                tight = [re.sub('" +', '"', line) for line in taken]
                list(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True))
                if any(_is_whole_row(line.split(separator), width) for line in taken[1:]):
                    raise _unclosed_quote(path, start)
            yield start, [cell.strip() for cell in cells]
            start += len(taken)
            taken.clear()
    except csv.Error as error:
        if len(taken) > 1:
            raise _unclosed_quote(path, start) from error
        raise UnreadableFile(path, f"line {start} cannot be read as CSV ({error}); check the file") from error


def _is_whole_row(cells: list[str], width: int) -> bool:
    """Two stray quotes, such as ditto marks, are valid CSV for one cell that swallows the rows between them."""
    return len(cells) == width and any(_FILE_NAME.fullmatch(cell.strip()) for cell in cells)


def _unclosed_quote(path: Path, line: int) -> UnreadableFile:
    return UnreadableFile(path, f'line {line} opens a quote (") that it does not close; close it or remove it')


def _below_header(path: Path, records: Records, header: list[str], separator: str) -> Records:
    width = len(header)
    next(records)
    for line, cells in records:
        if len(cells) != width:
            if any(cells[width:]):
                raise UnreadableFile(path, f"line {line} has more cells than the header; quote any '{separator}'")
            cells = (cells + [""] * width)[:width]
        repeats_header = cells[0].lower() == header[0] and [cell.lower() for cell in cells] == header
        ends_pasted_block = cells[0] == "```"
        if any(cells) and not repeats_header and not ends_pasted_block:
            yield line, cells
