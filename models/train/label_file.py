"""Reads the CSV files that label the pictures, as a spreadsheet saves them. A refusal names the file and the line."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

from edge.errors import InputError

_SIZES = ("width", "height")


@dataclass(frozen=True)
class Row:
    place: str  # its file and line
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def number(self, column: str) -> float:
        try:
            number = float(self[column])
        except ValueError:
            number = math.nan
        if not math.isfinite(number) or (column in _SIZES and number <= 0):
            needed = "a number above 0" if column in _SIZES else "a number"
            raise InputError(f"{self.place}: {column} must be {needed}, not {self[column]!r}")
        return number

    def point(self, prefix: str = "") -> complex:
        """From the columns <prefix>x and <prefix>y."""
        return complex(self.number(f"{prefix}x"), self.number(f"{prefix}y"))


class LabelFile:
    """Its `columns` are in lower case, however they were typed."""

    def __init__(self, path: Path) -> None:
        try:
            with path.open(newline="", encoding="utf-8-sig") as file:
                reader = csv.reader(file, skipinitialspace=True)
                lines = [(reader.line_num, cells) for line in reader if any(cells := [each.strip() for each in line])]
        except (OSError, UnicodeError, csv.Error) as error:
            raise InputError(f"cannot read {path} as a UTF-8 CSV file: {error}") from error
        self.columns = [name.lower() for name in lines[0][1]] if lines else []
        self._path, self._lines = path, lines[1:]

    def rows(self, *needed: str) -> list[Row]:
        """The file must have the `needed` columns, and may have more."""
        if missing := [name for name in needed if name not in self.columns]:
            raise InputError(f"{self._path} lacks the comma-separated columns {', '.join(missing)} in its first line")
        rows = []
        for number, cells in self._lines:
            place = f"{self._path}, line {number}"
            if len(cells) != len(self.columns):
                raise InputError(f"{place} does not have {len(self.columns)} columns")
            rows.append(Row(place, dict(zip(self.columns, cells, strict=True))))
        return rows
