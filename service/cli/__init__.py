"""The `treeserve` command.

Each command imports numpy, Flask and the store only once it runs, so that `--help` is quick.
"""

import click

from service.cli import backup, models, serve, tables
from service.version import __version__


@click.group(
    commands=[
        serve.serve,
        *(tables.train, tables.predict, tables.evaluate),
        *(models.show, models.export, models.models),
        *(backup.backup, backup.restore),
    ],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        # So an option can be spelt as in the API: --max_depth.
        "token_normalize_func": lambda token: token.replace("_", "-"),
    },
)
@click.version_option(__version__, prog_name="treeserve")
def main() -> None:
    """Train decision trees, keep their versions, and predict from them."""
