"""`treeserve serve`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from service.settings import OPTIONS, Settings

Command = TypeVar("Command", bound=Callable[..., Any])


def store_option(command: Command) -> Command:
    """Give a command the server's `--store`."""
    store = OPTIONS["store"]
    return click.option(
        "--store", default=store.default, envvar=store.envvar, help=store.help, show_envvar=True
    )(command)


@contextmanager
def reported() -> Iterator[None]:
    """Turn a failure that the user can put right into one line and a non-zero status."""
    from core.problems import InputError
    from service.errors import ServiceError

    try:
        yield
    except BrokenPipeError:
        raise  # As after `| head`; click ends quietly.
    except (InputError, ServiceError, OSError) as error:
        raise click.ClickException(str(error)) from None


@click.command(params=list(OPTIONS.values()))
def serve(**settings: Any) -> None:
    """Run the HTTP service."""
    from service import server

    with reported():
        server.serve(Settings(**settings))
