"""`treeserve backup` and `treeserve restore`."""

from pathlib import Path

import click

from service.cli.serve import reported, store_option


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@store_option
def backup(file: Path, store: str) -> None:
    """Write the whole store to a new FILE, even while it is in use."""
    from service.store import Store
    from service.store.backup import back_up

    with reported(), Store(store) as source:
        count = back_up(source, file)
    click.echo(f"Wrote {_versions(count)} to {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@store_option
def restore(file: Path, store: str) -> None:
    """Fill an empty store from a backup FILE."""
    from service.store import Store
    from service.store.backup import restore as restore_store

    with reported(), Store(store) as target:
        count = restore_store(file, target)
    click.echo(f"Restored {_versions(count)} to {target.database.backend.label}.")


def _versions(count: int) -> str:
    return "1 version" if count == 1 else f"{count:,} versions"
