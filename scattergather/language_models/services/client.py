"""One chat completion with a JSON answer, under a total timeout, and cancellable while it waits."""

import asyncio
from collections.abc import Callable
from typing import Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from scattergather.errors import UserError
from scattergather.language_models.models import Endpoint

MAX_OUTPUT_TOKENS = 6000  # Includes the hidden tokens of a reasoning model.
POLL_SECONDS = 0.5
_STATUS_HINTS = {
    400: "The model must support JSON schemas and a context of 4,096 tokens.",
    401: "Check its API key.",
    403: "Check its API key.",
    404: "Check its address and the model's name.",
    429: "Its rate limit or quota is exhausted.",
}


class _Completion(BaseModel):
    content: str = Field(validation_alias=AliasPath("choices", 0, "message", "content"))


def request_completion[Answer: BaseModel](
    endpoint: Endpoint, messages: list[Any], answer_type: type[Answer], on_poll: Callable[[], None]
) -> Answer:
    """Return the endpoint's answer to `messages`, or raise UserError.

    `on_poll` is called while the request is pending. If it raises, the connection is closed.
    """
    with asyncio.Runner() as runner:
        request = runner.get_loop().create_task(_send_request(endpoint, messages, answer_type))
        while not request.done():
            on_poll()  # Outside the event loop, where Django allows queries.
            runner.run(asyncio.wait([request], timeout=POLL_SECONDS))
        body = request.result()
    try:
        return answer_type.model_validate_json(_Completion.model_validate_json(body).content)
    except ValidationError as error:
        reason = error.errors()[0]["type"].replace("_", " ")
        raise UserError(
            f"The answer of {endpoint.model} does not have the requested form ({reason}), so it was not used."
        ) from None


async def _send_request(endpoint: Endpoint, messages: list[Any], answer_type: type[BaseModel]) -> bytes:
    import openai  # Slow to import, and most processes never need it.

    client = openai.AsyncOpenAI(
        base_url=endpoint.address,
        # Explicit values, since the client would otherwise send those of the OPENAI_* variables.
        api_key=endpoint.api_key or "none",
        organization="",
        project="",
        # A retry would exceed the budget, and a redirect would send the text to another address.
        max_retries=0,
        http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        timeout=None,
    )
    try:
        async with client, asyncio.timeout(endpoint.timeout_seconds):
            response = await client.chat.completions.with_raw_response.create(
                model=endpoint.model,
                messages=messages,
                max_completion_tokens=MAX_OUTPUT_TOKENS,
                response_format={
                    "type": "json_schema",
                    "json_schema": {
                        "name": "groups",
                        "strict": True,
                        "schema": answer_type.model_json_schema(),
                    },
                },
            )
            return response.content
    except TimeoutError:
        raise UserError(
            f"{endpoint.model} did not answer within {endpoint.timeout_seconds} seconds."
        ) from None
    except openai.APIStatusError as error:  # Its body is not shown, because some services echo the key.
        hint = _STATUS_HINTS.get(error.status_code, "")
        raise UserError(
            f"{endpoint.model} answered with status {error.status_code}. {hint}".strip()
        ) from None
    except openai.APIConnectionError:
        raise UserError(f"The server of {endpoint.model} cannot be reached.") from None
