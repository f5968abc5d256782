"""Listings, aliases and jobs."""

from typing import Any

from marshmallow import fields, validate

from schemas.base import Choice, ModelName, Number, Schema, Text, Version, WholeNumber, about
from schemas.listing import BRIEF, LARGEST_NUMBER
from schemas.responses import ProblemSchema, SummarySchema

JOB_STATES = ("queued", "running", "succeeded", "failed", "cancelled")


class BriefSchema(SummarySchema):
    """A version, as listings show it."""

    class Meta:
        fields = BRIEF


def _limit(default: int) -> WholeNumber:
    return WholeNumber(
        load_default=default, validate=validate.Range(1, 1000), **about("The most on one page.")
    )


def _aliases() -> fields.Dict:
    return fields.Dict(values=WholeNumber(), required=True, **about("From alias to version."))


def _number_or_null(description: str, **details: Any) -> WholeNumber:
    return WholeNumber(allow_none=True, **about(description), **details)


class NamedPageSchema(Schema):
    after = ModelName(load_default=None, **about("Start after this name."))
    limit = _limit(100)


class NumberedPageSchema(Schema):
    after = WholeNumber(
        load_default=0, validate=validate.Range(0, LARGEST_NUMBER), **about("Start after this.")
    )
    limit = _limit(1000)


class _PagedSchema(Schema):
    next = Text(required=True, allow_none=True, **about("The next page's address, if any."))


class ListedModelSchema(Schema):
    model = Text(required=True)
    versions = WholeNumber(required=True, **about("How many there are."))
    latest = fields.Nested(BriefSchema, required=True)
    aliases = _aliases()


class ModelListSchema(_PagedSchema):
    models = fields.List(fields.Nested(ListedModelSchema), required=True, **about("By name."))


class VersionListSchema(_PagedSchema):
    model = Text(required=True)
    versions = fields.List(fields.Nested(BriefSchema), required=True, **about("Oldest first."))
    aliases = _aliases()


class AliasRequestSchema(Schema):
    version = Version(required=True, **about("A number, another alias, or `latest`."))
    expected_version = _number_or_null(
        "Move the alias only if it points here now; with null, only if it is not set."
    )


class AliasSchema(Schema):
    model = Text(required=True)
    alias = Text(required=True)
    version = WholeNumber(required=True)
    previous_version = _number_or_null("Where it pointed before this request.")


class AliasMoveSchema(Schema):
    move = WholeNumber(required=True, **about("Counts from 1."))
    version = _number_or_null("Null where the alias was deleted.", required=True)
    previous_version = _number_or_null("Null where the alias was not set.", required=True)
    moved_at = fields.DateTime(required=True)


class AliasHistorySchema(_PagedSchema):
    model = Text(required=True)
    alias = Text(required=True)
    history = fields.List(fields.Nested(AliasMoveSchema), required=True, **about("Oldest first."))


class JobSchema(Schema):
    id = Text(required=True)
    model = Text(required=True)
    state = Choice(JOB_STATES, required=True)
    progress = Number(required=True, validate=validate.Range(0, 1))
    attempts = WholeNumber(required=True, **about("How often it has been started."))
    created_at = fields.DateTime(required=True)
    result = fields.Nested(SummarySchema, **about("Once it has succeeded."))
    error = fields.Nested(ProblemSchema, **about("Once it has failed."))


class HealthSchema(Schema):
    status = Text(required=True)
