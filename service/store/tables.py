"""The tables as they are today. Each change to them also needs a file in migrations/versions."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

REVISION = "0001"
REVISION_TABLE = "treeserve_revision"

# Names sort by their bytes on both databases, whatever PostgreSQL's locale.
Name = Text().with_variant(Text(collation="C"), "postgresql")

metadata = MetaData()

# A row outlives its versions, so that no number is used twice. Writers lock it.
models = Table(
    "models",
    metadata,
    Column("name", Name, primary_key=True),
    Column("last_version", Integer, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("model", Name, ForeignKey("models.name"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("retry_key", Text),
    Column("fingerprint", Text),
    Column("brief", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("document", LargeBinary, nullable=False),
    UniqueConstraint("model", "retry_key", name="one_version_per_key"),
)

aliases = Table(
    "aliases",
    metadata,
    Column("model", Name, primary_key=True),
    Column("alias", Name, primary_key=True),
    Column("version", Integer, nullable=False),
    ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.version"]),
)

alias_moves = Table(
    "alias_moves",
    metadata,
    Column("model", Name, ForeignKey("models.name"), primary_key=True),
    Column("alias", Name, primary_key=True),
    Column("move", Integer, primary_key=True),
    Column("version", Integer),
    Column("previous_version", Integer),
    Column("moved_at", Text, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("model", Name, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("progress", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("holder", Text),
    # Seconds on the database's clock: when the lease ends, or when a finished job is forgotten.
    Column("expires", Double, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("retry_key", Text),
    Column("fingerprint", Text),
    Column("options", Text, nullable=False),
    Column("outcome", Text),
)

uploads = Table(
    "uploads",
    metadata,
    Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("part", Text, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
