"""The commands that read what is stored."""

import sys

from schemas import base
from schemas.requests import ExportRequestSchema, StoredModelSchema
from service.cli import text
from service.cli.local import Call, local_command


class _ExportSchema(ExportRequestSchema, StoredModelSchema):
    pass


@local_command(StoredModelSchema(), "model")
def show(call: Call) -> None:
    """Print a version's summary and its rules."""
    from service import exports

    request = base.load(StoredModelSchema(), call.given)
    summary = call.store.summary(request["model"], request.get("version"))

    def with_rules(_: object) -> str:
        model = call.served(summary["model"], summary["version"]).model.model
        return f"{text.summary(summary)}\n\n{exports.export(model, 'rules').content.decode()}"

    call.reply(summary, with_rules)


@local_command(_ExportSchema(), "model", with_json=False)
def export(call: Call) -> None:
    """Write a version as rules, SQL, Graphviz DOT or ONNX."""
    from core.problems import InputError
    from service import exports

    request = base.load(_ExportSchema(), call.given)
    if request["format"] == "onnx" and not call.output and sys.stdout.isatty():
        raise InputError("ONNX is not text. Name a file with --output.")
    served = call.served(request.pop("model"), request.pop("version", None))
    call.write(exports.export(served.model.model, **request).content)


@local_command(base.Schema())
def models(call: Call) -> None:
    """List the stored models."""
    found = call.store.models()
    while found and (more := call.store.models(after=found[-1]["model"])):
        found += more
    call.reply({"models": found}, text.models)
