import json
import threading

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype
from werkzeug.serving import make_server

from tests.service.routes.calls import UNPRUNED, answer, churn, predict, table, train

INFER = "/v2/models/m/infer"


@pytest.fixture
def triton_client(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        yield client
    server.shutdown()


def tensor(name, array, binary=True):
    made = triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    return made.set_data_from_numpy(array, binary_data=binary)


@pytest.mark.parametrize(
    ("labels", "rows", "binary", "compression"),
    [(("no", "jä"), 9, True, None), ((0, 1), 1, True, "gzip"), ((False, True), 9, False, None)],
)
def test_tritonclient_gets_the_answers_of_predict(
    client, triton_client, labels, rows, binary, compression
):
    train(client, churn(labels=labels), **UNPRUNED)
    months = np.linspace(np.nan if rows == 1 else 0, 40, rows)
    plans = np.array(["plus", "basic", ""] * 3, object)[:rows]
    expected = predict(client, data=table(months=months, plan=plans), probabilities=True)
    inputs = [tensor("plan", plans[:, None], binary), tensor("months", months, binary)]
    result = triton_client.infer(
        "m", inputs, request_id="r1", request_compression_algorithm=compression
    )
    found = [
        v.decode() if isinstance(v, bytes) else v for v in result.as_numpy("prediction").tolist()
    ]
    assert found == expected["predictions"]
    assert result.as_numpy("probabilities").tolist() == [
        [*p.values()] for p in expected["probabilities"]
    ]
    assert (result.get_response()["id"], result.get_response()["model_version"]) == ("r1", "1")


def test_tritonclient_reads_metadata_and_errors(client, triton_client):
    train(client, churn())
    assert "binary_tensor_data" in triton_client.get_server_metadata()["extensions"]
    assert triton_client.is_server_live()
    assert triton_client.is_model_ready("m", "1")
    assert not triton_client.is_model_ready("other")
    metadata = triton_client.get_model_metadata("m")
    assert [(i["name"], i["datatype"]) for i in metadata["inputs"]] == [
        ("months", "FP64"),
        ("plan", "BYTES"),
    ]
    assert metadata["versions"] == ["1"]
    with pytest.raises(InferenceServerException, match="other"):
        triton_client.infer("other", [tensor("months", np.ones(2))])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, np.uint64])
def test_one_tensor_may_hold_all_features(client, triton_client, dtype):
    train(client, table(a=[0, 0, 1, 1], b=[0, 1, 0, 1], y=[0.5, 1.5, 2.5, 3.5]), **UNPRUNED)
    matrix = np.array([[1, 0], [0, 1], [1, 1]], dtype)
    asked = [triton.InferRequestedOutput("prediction")]
    result = triton_client.infer("m", [tensor("input-0", matrix)], "1", asked)
    assert result.as_numpy("prediction").tolist() == [2.5, 1.5, 3.5]
    assert result.as_numpy("leaf") is None


def column(**changes):
    return {"name": "x", "datatype": "FP64", "shape": [2, 1], "data": [1, 3]} | changes


@pytest.mark.parametrize(
    "given",
    [
        column(data=[[1], [3]], parameters={"theirs": 1}),
        column(shape=[2], data=[1, None]),
        column(datatype="BYTES", data=["1", "null"], parameters={"content_type": "pd_json"}),
    ],
)
def test_json_tensors_as_other_clients_send_them(client, given):
    train(client, table(x=[1, 2, 3], y="abb"), **UNPRUNED)
    reply = answer(
        client.post(INFER, json={"inputs": [given], "parameters": {"content_type": "pd"}})
    )
    assert reply["outputs"][0] == {
        "name": "prediction",
        "datatype": "BYTES",
        "shape": [2],
        "data": ["a", "b"],
    }


@pytest.mark.parametrize(
    ("inputs", "binary", "says"),
    [
        ([], b"", "one input"),
        ([column(data=[1])], b"", "1 values"),
        ([column(data=[[1, 3], []])], b"", "fit its shape"),
        ([column(datatype="FP128")], b"", "datatype"),
        ([column(), column()], b"", "same name"),
        ([column(), column(name="z", shape=[1], data=[1])], b"", "same rows"),
        ([column(parameters={"binary_data_size": 16})], b"short", "5 bytes"),
        ([column(datatype="BYTES", parameters={"binary_data_size": 5})], b"\xff\0\0\0a", "lengths"),
    ],
)
def test_errors_have_the_protocols_shape(client, inputs, binary, says):
    train(client, table(x=[1, 2], y="ab"), **UNPRUNED)
    head = json.dumps({"inputs": inputs}).encode()
    reply = client.post(
        INFER, data=head + binary, headers={"Inference-Header-Content-Length": len(head)}
    )
    assert says in answer(reply, 422)["error"]
