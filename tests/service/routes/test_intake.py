import gzip
import io
import json
from urllib.parse import urlencode

import pytest

from tests.service.routes.calls import answer, as_csv, homes, post, refusal, train, upload

DATA = homes(40)
CSV, RECORDS = as_csv(DATA), [dict(zip(DATA["columns"], row, strict=True)) for row in DATA["rows"]]
OPTIONS = {
    "model": "m",
    "target": "y",
    "pruning": "none",
    "max_depth": 2,
    "features": ["area", "zone"],
}
QUERY = f"/train?{urlencode(OPTIONS, doseq=True)}"
CURL = "application/x-www-form-urlencoded"
ENVELOPE = json.dumps(OPTIONS | {"data": DATA}).encode()


def test_every_way_of_sending_gives_one_model(client):
    lines = "\n".join(map(json.dumps, RECORDS))
    replies = [
        client.post("/train", json=OPTIONS | {"data": DATA}),
        client.post("/train", json=OPTIONS | {"data": RECORDS}),
        client.post("/train", json=OPTIONS | {"data": CSV.decode()}),
        client.post("/train", data=ENVELOPE, content_type=CURL),
        client.post("/train", data=b"\xef\xbb\xbf" + ENVELOPE),
        client.post("/train", data=gzip.compress(ENVELOPE), headers={"Content-Encoding": "gzip"}),
        client.post("/train", data=OPTIONS | {"data": upload(CSV)}),
        client.post("/train", data=OPTIONS | {"data": CSV.decode()}),
        client.post(QUERY, data={"data": upload(gzip.compress(CSV))}),
        client.post(QUERY, data=CSV, content_type=CURL),
        client.post(QUERY, data=CSV, content_type="application/json"),
        client.post(QUERY, data=lines, content_type=CURL),
        client.post(QUERY, json=RECORDS),
        client.post(QUERY, json=DATA),
        client.post(QUERY, json={"data": DATA}),
    ]
    summaries = [answer(reply, 201) for reply in replies]
    assert len({(summary["digest"], summary["data_digest"]) for summary in summaries}) == 1
    assert summaries[0]["leaves"] == 4


def test_a_file_sent_as_a_forms_text_keeps_its_bytes(client):
    parts = [(b"model", b"m"), (b"target", "größe".encode()), (b"encoding", b"cp1252")]
    parts.append((b"data", "x,größe\n1,süß\n2,übel\n".encode("cp1252")))
    head = b'--B\r\nContent-Disposition: form-data; name="%b"\r\n\r\n%b\r\n'
    body, kind = b"".join(head % part for part in parts), "multipart/form-data; boundary=B"
    summary = answer(client.post("/train", data=body + b"--B--\r\n", content_type=kind), 201)
    assert summary["classes"] == ["süß", "übel"]
    assert (
        "incomplete" in refusal(client.post("/train", data=body, content_type=kind), 400)["detail"]
    )


@pytest.mark.parametrize(
    ("options", "field", "says"),
    [
        ({"max_depth": 2.7}, "max_depth", "whole number"),
        ({"max_depth": True}, "max_depth", "whole number"),
        ({"max_depth": -1}, "max_depth", "greater than or equal to 0"),
        ({"max_dept": 3}, "max_dept", "Did you mean `max_depth`?"),
        ({"algorithm": "c4.5"}, "algorithm", "Did you mean `c45`?"),
        ({"alpha": float("nan")}, "alpha", "finite"),
        ({"class_weight": {"a": 0}}, "class_weight", "above 0"),
        ({"confidence": 0.1}, "confidence", "error_based"),
        ({"target": "price"}, "target", "price"),
        ({"data": 5}, "data", "a file"),
        ({"data": []}, "data", "row"),
        *[
            ({"model": name}, "model", "letters")
            for name in ("../x", "a/b", "", "x" * 10_000, "a\n")
        ],
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_option_is_named_and_nothing_is_stored(client, options, field, says):
    problem = refusal(post(client, "/train", **{"target": "y", "data": DATA} | options))
    assert says in problem["errors"][field][0]
    assert client.get("/models").json["models"] == []


def test_options_must_be_given_once(client):
    assert "max_depth" in refusal(client.post(f"{QUERY}&max_depth=3", data=CSV))["errors"]
    assert "model" in refusal(post(client, "/train?model=other", target="y", data=DATA))["errors"]
    twice = {"data": [upload(CSV), upload(CSV)]}
    assert "more than once" in refusal(client.post(QUERY, data=twice))["detail"]


def test_what_is_missing_is_named(client):
    assert set(refusal(client.post("/train"))["errors"]) == {"model", "target", "data"}
    assert {"data", "file"} <= set(
        refusal(client.post(QUERY, data={"file": upload(CSV)}))["errors"]
    )


@pytest.mark.parametrize("body", [b"{", b"nonsense", b"[" * 100_000, b'{"a":' * 100_000], ids=len)
def test_broken_json_is_unreadable(client, body):
    refusal(client.post("/predict", data=body, content_type="application/json"), 400)


def test_an_unknown_content_encoding_is_refused(client):
    refusal(client.post(QUERY, data=CSV, headers={"Content-Encoding": "br"}), 415)


def streamed(client, body, length=""):
    """As gunicorn hands over a chunked body, or one whose sender went away."""
    environ = {"wsgi.input": io.BytesIO(body), "wsgi.input_terminated": True}
    return client.post(QUERY, environ_overrides=environ | {"CONTENT_LENGTH": str(length)})


def test_no_model_is_trained_on_the_first_part_of_a_body(make_client):
    client = make_client(max_bytes=len(CSV))
    refusal(streamed(client, CSV + b"1,north,1\n"), 413)
    refusal(client.post(QUERY, data=CSV + b"\n"), 413)
    packed = gzip.compress(CSV + b"\n" * 1000)
    refusal(client.post(QUERY, data=packed, headers={"Content-Encoding": "gzip"}), 413)
    refusal(streamed(client, CSV[:-40], len(CSV)), 400)
    assert answer(streamed(client, CSV), 201)["version"] == 1


def test_resolved_options_can_be_sent_back(client):
    first = train(client, DATA)
    assert train(client, DATA, **first["options"])["digest"] == first["digest"]
