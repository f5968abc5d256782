"""Alembic's entry point. The caller holds the transaction and the lock."""

from alembic import context

from service.store.tables import REVISION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=REVISION_TABLE)
context.run_migrations()
