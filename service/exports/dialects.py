"""How each database spells names and numbers, reads a column, and carries values along a row."""

import math
import string
from abc import ABC, abstractmethod
from decimal import Decimal
from typing import TypeAlias

from core.problems import InputError

Columns: TypeAlias = dict[str, str]
"""Expressions by name."""

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_LONGEST_CHAIN = 64


def chain(operator: str, parts: list[str]) -> str:
    """Join in order. Every operator adds a level, so long chains are bracketed in groups."""
    while len(parts) > _LONGEST_CHAIN:
        groups = range(0, len(parts), _LONGEST_CHAIN)
        parts = [f"({operator.join(parts[start : start + _LONGEST_CHAIN])})" for start in groups]
    return operator.join(parts)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(
            f"SQL cannot spell {text!r}, which holds a NUL character. Use format=onnx.", "format"
        )
    return text


class Engine(ABC):
    title: str
    double = "DOUBLE PRECISION"
    least, greatest = "least", "greatest"
    most_columns: float = math.inf
    most_cases = 32
    """How many CASEs may nest."""
    most_brackets = 300
    """How deep a sum over all branches may be, in the units of `TreeSql.blended`."""
    fence = ""
    """Ends a step, so that the planner does not paste its expressions into each use."""

    def name(self, name: str) -> str:
        return '"' + _without_nul(name).replace('"', '""') + '"'

    def key(self, name: str) -> str:
        """Names with the same key are one name to this engine."""
        return name.translate(_ASCII_LOWER)

    def text(self, text: str) -> str:
        return "'" + _without_nul(text).replace("'", "''") + "'"

    @abstractmethod
    def number(self, number: float) -> str: ...

    def threshold(self, number: float) -> str:
        return self.number(number)

    def read_number(self, column: str, name: str) -> str:
        return f"NULLIF(CAST({column} AS {self.double}), CAST('NaN' AS {self.double}))"

    def read_date(self, column: str, name: str) -> str:
        return f"CAST(EXTRACT(EPOCH FROM {column}) AS {self.double})"

    @abstractmethod
    def query(self, table: str, steps: list[Columns], results: Columns) -> str:
        """The columns of `table` and the results, for each row in the table's order.

        The first step reads the table as `source`. Each later one sees all the steps before it,
        and no column of the table can be mistaken for one of theirs.
        """

    def _steps(self, steps: list[Columns], first_from: str = "") -> str:
        parts = [f"WITH step_1 AS (SELECT\n{_listed(steps[0])}{first_from}{self.fence})"]
        for number, step in enumerate(steps[1:], 2):
            select = f"SELECT *,\n{_listed(step)}\nFROM step_{number - 1}{self.fence}"
            parts.append(f"step_{number} AS ({select})")
        return ",\n".join(parts)


def _listed(columns: Columns) -> str:
    return ",\n".join(f"  {expression} AS {name}" for name, expression in columns.items())


class PostgreSQL(Engine):
    title = "PostgreSQL"
    most_columns = 1664
    fence = " OFFSET 0"

    def key(self, name: str) -> str:
        return name.encode()[:63].decode(errors="ignore")

    def text(self, text: str) -> str:
        # In a plain literal, a setting decides what a backslash means.
        quoted = super().text(text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted

    def number(self, number: float) -> str:
        return f"{number!r}::float8"

    def query(self, table: str, steps: list[Columns], results: Columns) -> str:
        return (
            "SELECT * /* For a large tree, run SET jit = off first. */\n"
            f"FROM {table} AS source, LATERAL (\n{self._steps(steps)}\n"
            f"SELECT\n{_listed(results)}\nFROM step_{len(steps)}\n) AS scored\n"
        )


class DuckDB(Engine):
    title = "DuckDB"
    double = "DOUBLE"

    def number(self, number: float) -> str:
        # Without an exponent it would be a DECIMAL.
        return text if "e" in (text := repr(number)) else f"{text}e0"

    def query(self, table: str, steps: list[Columns], results: Columns) -> str:
        # A lateral join would shuffle the rows here, so the table's columns ride along as one.
        first = {"source_row": "struct_pack(*COLUMNS(*))", **steps[0]}
        inner = self._steps([first, *steps[1:]], f"\nFROM {table} AS source")
        return (
            f"SELECT source_row.*,\n{_listed(results)}\n"
            f"FROM (\n{inner}\nSELECT * FROM step_{len(steps)}\n)\n"
        )


class SQLite(Engine):
    title = "SQLite"
    least, greatest = "min", "max"
    most_columns = 2000
    # Before version 3.46 the parser's stack holds 100 entries.
    most_cases = 7
    most_brackets = 48
    fence = " LIMIT -1 OFFSET 0"

    def number(self, number: float) -> str:
        # SQLite can round the shortest spelling to a neighbour; 17 digits leave it room.
        if number and not 1e-250 < abs(number) < 1e250:
            return self.threshold(number)
        return repr(number) if _is_short_and_exact(number) else f"{number:#.17g}"

    def threshold(self, number: float) -> str:
        """Arithmetic on whole numbers, which every version and processor gets right to the bit."""
        if _is_short_and_exact(number):
            return repr(number)
        decimal = Decimal(repr(number))
        _, digits, exponent = decimal.as_tuple()
        if len(digits) <= 15 and -15 <= int(exponent) < 0:
            return f"({decimal.scaleb(-int(exponent)):f} / 1e{-int(exponent)})"
        fraction, power = math.frexp(number)
        whole, rest = divmod(abs(power - 53), 62)
        factors = [f"{int(fraction * 2**53)} * 1.0", *[str(2**62)] * whole, str(2**rest)]
        return f"({(' * ' if power > 53 else ' / ').join(factors)})"

    def read_number(self, column: str, name: str) -> str:
        return (
            f"CASE WHEN CAST({column} AS NUMERIC) = {column} THEN CAST({column} AS REAL)\n"
            f"    {self._refuse(column, f'{name} is not a number')} END"
        )

    def read_date(self, column: str, name: str) -> str:
        return (
            f"CASE WHEN typeof({column}) IN ('integer', 'real') THEN CAST({column} AS REAL)\n"
            f"    WHEN {column} GLOB '????-??-??*' AND julianday({column}) IS NOT NULL\n"
            f"    THEN round((julianday({column}) - 2440587.5) * 86400000) / 1000\n"
            f"    {self._refuse(column, f'{name} is not an ISO 8601 date')} END"
        )

    def _refuse(self, column: str, reason: str) -> str:
        # Any column may hold any text. A query has no RAISE, but a bad JSON path is an error.
        message = self.text(f"Column {reason}: ")
        return f"WHEN {column} <> '' THEN json_extract('{{}}', {message} || {column})"

    def query(self, table: str, steps: list[Columns], results: Columns) -> str:
        # There is no lateral join, but a table-valued function may read the row beside it.
        # quote() keeps every bit of a number, which json_array() does not.
        last = {f"result_{index}": result for index, result in enumerate(results.values())}
        packed = chain(
            "\n  || ',' || ",
            [f"iif(typeof({name}) = 'text', json_quote({name}), quote({name}))" for name in last],
        )
        unpacked = {
            name: f"json_extract(scored.value, '$[{index}]')" for index, name in enumerate(results)
        }
        return (
            f"SELECT source.*,\n{_listed(unpacked)}\nFROM {table} AS source, json_each((\n"
            f"{self._steps([*steps, last])}\n"
            f"SELECT '[[' || {packed} || ']]'\nFROM step_{len(steps) + 1}\n)) AS scored\n"
        )


def _is_short_and_exact(number: float) -> bool:
    return len(text := repr(number)) <= 15 and "e" not in text and Decimal(text) == number


ENGINES: dict[str, Engine] = {"sqlite": SQLite(), "postgresql": PostgreSQL(), "duckdb": DuckDB()}
