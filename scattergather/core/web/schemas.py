"""Schema types shared by all API routes."""

from typing import Annotated

from ninja import Field, Schema
from pydantic import AfterValidator, ConfigDict

MAX_WAIT_SECONDS = 120

Wait = Annotated[
    float,
    Field(ge=0, allow_inf_nan=False, description="Seconds to wait for the job to end."),
    AfterValidator(lambda seconds: min(seconds, MAX_WAIT_SECONDS)),
]


class RequestBody(Schema):
    """A request body schema that rejects unknown fields."""

    model_config = ConfigDict(extra="forbid")
