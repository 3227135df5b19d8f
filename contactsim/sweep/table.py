"""A sweep's results, a row for each point."""

import csv
import io
import json
from dataclasses import dataclass
from typing import Any

from contactsim.sweep.grid import Point
from contactsim.sweep.job import Value


@dataclass(frozen=True)
class Row:
    """One point, and what it gave."""

    point: Point
    values: dict[str, Value]  # what the function returned
    error: str  # empty if it succeeded
    reused: bool  # from the journal


@dataclass(frozen=True)
class Results:
    """A sweep's rows, in the grid's order."""

    rows: list[Row]  # in the grid's order

    @property
    def failed(self) -> list[Row]:
        """The rows that have an error."""
        return [row for row in self.rows if row.error]

    def records(self) -> list[dict[str, Any]]:
        """A dictionary a row, by column. A result that is named like another column is marked."""
        names = dict.fromkeys(name for row in self.rows for name in row.values)
        taken = {*self.rows[0].point, "error"}
        columns = {f"result.{name}" if name in taken else name: name for name in names}
        return [
            row.point
            | {column: row.values.get(name) for column, name in columns.items()}
            | {"error": row.error}
            for row in self.rows
        ]

    def csv(self) -> str:
        """The table, as text."""
        records, text = self.records(), io.StringIO()
        writer = csv.writer(text)
        writer.writerow(records[0])
        writer.writerows(map(cell, record.values()) for record in records)
        return text.getvalue()


def cell(value: Any) -> str:
    """A value, as the table has it."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
