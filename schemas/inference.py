"""The messages of the Open Inference Protocol. Clients add keys of their own, which are ignored."""

from typing import ClassVar

from marshmallow import EXCLUDE, fields, validate

from schemas.base import Flag, Schema, Text, WholeNumber, about

NUMPY_TYPES = {
    "BOOL": "u1",
    **{f"UINT{bits}": f"<u{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"INT{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"FP{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
}
DATATYPES = (*NUMPY_TYPES, "BYTES")
_SIZE = validate.Range(0, 2**53)


class _OpenSchema(Schema):
    class Meta:
        unknown: ClassVar = EXCLUDE


class InputParametersSchema(_OpenSchema):
    binary_data_size = WholeNumber(validate=_SIZE, **about("Its bytes after the JSON."))
    content_type = Text(allow_none=True, **about("`pd_json`: each element is JSON text."))


class InputTensorSchema(_OpenSchema):
    name = Text(required=True)
    shape = fields.List(WholeNumber(validate=_SIZE), required=True, validate=validate.Length(1, 2))
    datatype = Text(required=True, validate=validate.OneOf(DATATYPES))
    data = fields.Raw(**about("Row by row, flat or nested.", type="array"))
    parameters = fields.Nested(InputParametersSchema, allow_none=True)


class OutputParametersSchema(_OpenSchema):
    binary_data = Flag()


class RequestedOutputSchema(_OpenSchema):
    name = Text(required=True)
    parameters = fields.Nested(OutputParametersSchema, allow_none=True)


class InferenceParametersSchema(_OpenSchema):
    binary_data_output = Flag()
    strict = Flag(**about("As for /predict."))


class InferenceRequestSchema(_OpenSchema):
    id = Text(allow_none=True)
    inputs = fields.List(fields.Nested(InputTensorSchema), required=True)
    outputs = fields.List(fields.Nested(RequestedOutputSchema), allow_none=True)
    parameters = fields.Nested(InferenceParametersSchema, allow_none=True)


class TensorSchema(_OpenSchema):
    name = Text(required=True)
    datatype = Text(required=True, validate=validate.OneOf(DATATYPES))
    shape = fields.List(WholeNumber(), required=True)
    parameters = fields.Dict()
    data = fields.List(fields.Raw())


class InferenceResponseSchema(_OpenSchema):
    model_name = Text(required=True)
    model_version = Text(required=True)
    id = Text()
    parameters = fields.Dict(**about("`warnings` holds their messages, if there are any."))
    outputs = fields.List(fields.Nested(TensorSchema), required=True)


class ServerMetadataSchema(_OpenSchema):
    name = Text(required=True)
    version = Text(required=True)
    extensions = fields.List(Text(), required=True)


class ModelMetadataSchema(_OpenSchema):
    name = Text(required=True)
    versions = fields.List(Text(), required=True)
    platform = Text(required=True)
    inputs = fields.List(fields.Nested(TensorSchema), required=True)
    outputs = fields.List(fields.Nested(TensorSchema), required=True)


class ModelReadySchema(_OpenSchema):
    name = Text(required=True)
    ready = Flag(required=True)


class InferenceErrorSchema(_OpenSchema):
    error = Text(required=True)
