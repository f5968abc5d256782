"""The reference pages and the OpenAPI description keep up with the code."""

import re
from pathlib import Path

import jsonschema
import pytest

from schemas import requests
from schemas.base import Choice
from schemas.reading import ReadingOptionsSchema
from service.cli import main
from tests.service.routes.calls import answer, churn, homes, post

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}
READING = set(ReadingOptionsSchema().fields)
REQUESTS = [schema for name, schema in vars(requests).items() if name.endswith("RequestSchema")]


def api_routes(app):
    """All but the pages for browsers and their files."""
    return {
        (method, re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint.split(".")[0] not in ("docs", "page", "api-docs")
    }


def test_every_route_is_in_openapi_and_in_the_docs(app, client):
    paths = answer(client.get("/openapi.json"))["paths"]
    assert {(m, p) for m, p in api_routes(app) if m.lower() not in paths.get(p, {})} == set()
    listed = set()
    for methods, path in re.findall(r"^\| `([A-Z, ]+) (/\S*)` \|", PAGES["api.md"], re.MULTILINE):
        forms = re.sub(r"\[.*?\]", "", path), re.sub(r"[\[\]]", "", path)
        listed |= {(method, form) for method in methods.split(", ") for form in forms}
    assert api_routes(app) - listed == set()


def table_row(name, field):
    text = field.metadata["description"]
    if isinstance(field, Choice):
        text += f" One of {', '.join(f'`{choice}`' for choice in field.choices)}."
    for key, scope in (("x-algorithms", "Only for"), ("x-prunings", "Only with pruning")):
        if key in field.metadata:
            text += f" {scope} {', '.join(f'`{item}`' for item in field.metadata[key])}."
    return f"| `{name}` | {'Required. ' * field.required}{text} |"


def option_rows(schema):
    return [
        table_row(name, field) for name, field in schema().fields.items() if name not in READING
    ]


@pytest.mark.parametrize("schema", REQUESTS)
def test_the_docs_tables_follow_from_the_declarations(schema):
    lacking = [row for row in option_rows(schema) if row not in PAGES["api.md"]]
    assert not lacking, "docs/api.md needs these rows:\n" + "\n".join(lacking)


def test_the_docs_name_every_reading_option_command_and_warning():
    assert [name for name in READING if f"`{name}" not in PAGES["tables.md"]] == []
    assert [name for name in main.commands if f"treeserve {name}" not in PAGES["cli.md"]] == []
    sources = [path for folder in ("core", "service") for path in (ROOT / folder).rglob("*.py")]
    codes = re.findall(r'Notice\(\s*"(\w+)"', "".join(p.read_text("utf-8") for p in sources))
    assert len(codes) > 10
    assert {code for code in codes if f"`{code}`" not in PAGES["api.md"]} == set()


def test_openapi_says_where_each_option_applies(client):
    schemas = answer(client.get("/openapi.json"))["components"]["schemas"]
    confidence = schemas["TrainRequest"]["properties"]["confidence"]
    assert (confidence["x-prunings"], confidence["maximum"]) == (["error_based"], 0.5)
    assert "c45" in confidence["x-algorithms"]


@pytest.mark.parametrize("make", [homes, churn])
def test_replies_fit_their_description(client, make):
    description, data = answer(client.get("/openapi.json")), make()
    asked = {"explain": True, "probabilities": make is churn, "keep": data["columns"][0]}
    calls = [
        ("/train", post(client, "/train", target="y", data=data)),
        ("/train", post(client, "/train", data=data)),
        ("/predict", post(client, "/predict", data=data, **asked)),
        ("/predict", post(client, "/predict", row=dict.fromkeys(data["columns"]), **asked)),
        ("/evaluate", post(client, "/evaluate", data=data, points=True)),
        ("/compare", client.post("/compare?models=m&models=m@1", json=data)),
        ("/inspect", client.post("/inspect", json=data)),
        ("/v2/models/{name}", client.get("/v2/models/m")),
        ("/v2/models/{name}", client.get("/v2/models/other")),
    ]
    assert [reply.status_code for _, reply in calls] == [201, 422, *[200] * 6, 404]
    for path, reply in calls:
        responses = description["paths"][path][reply.request.method.lower()]["responses"]
        response = responses.get(str(reply.status_code), responses["default"])
        if "$ref" in response:
            response = description["components"]["responses"][response["$ref"].split("/")[-1]]
        schema = response["content"][reply.mimetype]["schema"]
        whole = schema | {"components": description["components"]}
        jsonschema.Draft202012Validator(whole).validate(reply.json)


def test_swagger_ui_loads_nothing_from_elsewhere(client):
    links = re.findall(r'(?:src|href)="(.*?)"', client.get("/docs").text)
    assert len(links) == 4
    for link in links:
        with client.get(f"/{link}") as reply:
            assert reply.status_code == 200
