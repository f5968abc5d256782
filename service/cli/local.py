"""What the commands that work on the store, with no server, have in common."""

import atexit
import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click
import jiter
from marshmallow import Schema, fields

from schemas.base import Choice, Number, Several, WholeNumber
from schemas.requests import TABLES
from service.cli.serve import reported, store_option

if TYPE_CHECKING:
    from service.operations.loading import Served
    from service.settings import Settings
    from service.store import Store

_PLACEHOLDERS: dict[type, str] = {WholeNumber: "N", Number: "X"}


class Call(NamedTuple):
    """One run of a command."""

    given: dict[str, Any]
    """The options under the API's names, not yet checked. Tables are bytes."""
    settings: "Settings"
    store: "Store"
    as_json: bool
    output: Path | None

    def served(self, name: str, version: str | None) -> "Served":
        from service.operations.loading import load_model
        from service.store import Loaded

        number = self.store.resolve(name, version)
        return Loaded(name, number, load_model(self.store.document(name, number)))

    def write(self, content: bytes) -> None:
        if self.output:
            self.output.write_bytes(content)
        else:
            click.echo(content, nl=False)

    def reply(self, value: dict[str, Any], as_text: Callable[[dict[str, Any]], str]) -> None:
        """JSON as the API gives it, or else text, with the warnings on stderr."""
        if self.as_json:
            self.write(jiter.to_json(value) + b"\n")
        else:
            self.write(f"{as_text(value)}\n".encode())
            warn(value.get("warnings", ()))


def warn(warnings: Any) -> None:
    for warning in warnings:
        click.echo(f"Warning: {printable(warning['message'])}", err=True)


def printable(text: object) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def local_command(
    schema: Schema, positional: str | None = None, with_json: bool = True
) -> Callable[[Callable[[Call], None]], click.Command]:
    """A command with a flag for each field of the schema; `positional` needs no flag."""

    def make(work: Callable[[Call], None]) -> click.Command:
        def run(store: str, output: Path | None, json: bool = False, **flags: Any) -> None:
            if (bare := flags.pop("bare", None)) is not None:
                if flags[str(positional)] is not None:
                    raise click.UsageError(f"Give {positional} once.")
                flags[str(positional)] = bare
            _run(work, {k: v for k, v in flags.items() if v not in (None, ())}, store, json, output)

        parameters: list[click.Parameter] = [_flag(*item) for item in schema.fields.items()]
        if positional:
            metavar = f"[{positional.upper()}]"
            parameters.append(click.Argument(["bare"], required=False, metavar=metavar))
        if with_json:
            parameters.append(click.Option(["--json"], is_flag=True, help="Print the API's JSON."))
        file = click.Path(dir_okay=False, path_type=Path)
        parameters.append(click.Option(["-o", "--output"], type=file, help="Write to this file."))
        command = click.Command(work.__name__, callback=run, params=parameters, help=work.__doc__)
        return store_option(command)

    return make


def _flag(name: str, field: fields.Field[Any]) -> click.Option:
    """Values stay text, which the schema reads just as it reads a query."""
    flag, text = f"--{name.replace('_', '-')}", field.metadata.get("description", "")
    if name in TABLES:
        return click.Option([flag], metavar="FILE", help=f"{text} `-` is standard input.")
    if isinstance(field, fields.Boolean):
        return click.Option([f"{flag}/--no-{flag[2:]}"], default=None, help=text)
    if isinstance(field, Several) or name == "missing_values":
        return click.Option([flag], multiple=True, help=f"{text} Repeat it for several.")
    choices = "|".join(field.choices) if isinstance(field, Choice) else None
    return click.Option([flag], metavar=choices or _PLACEHOLDERS.get(type(field)), help=text)


def _run(
    work: Callable[[Call], None],
    given: dict[str, Any],
    location: str,
    json: bool,
    output: Path | None,
) -> None:
    # Collecting among all that is about to be imported would take a quarter of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    from service.readers import read_file
    from service.settings import Settings
    from service.store import Store

    with reported():
        settings = Settings.from_environment(store=location)
        for name, value in given.items():
            if name in TABLES:
                from_stdin = value == "-"
                given[name] = (
                    sys.stdin.buffer.read() if from_stdin else read_file(Path(value), settings)
                )
            elif isinstance(value, tuple):
                given[name] = list(value)
        with Store(location) as store:
            work(Call(given, settings, store, json, output))
