"""A stand-in for an OpenAI-compatible chat endpoint on loopback."""

import json

from tests.fake_servers import FakeServer

JSON_HEADERS = {"Content-Type": "application/json"}


def build_completion(content):
    return (
        200,
        JSON_HEADERS,
        json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]}),
    )


class FakeLanguageModel(FakeServer):
    """Names each group by `name_group(description)`, by default after its first three terms."""

    def __init__(self):
        super().__init__()
        self.request_headers = []
        self.name_group = lambda description: " / ".join(description["terms"][:3])

    def handle_request(self, body, handler):
        self.request_headers.append(handler.headers)
        answer = {
            key: {"name": self.name_group(description), "summary": f"About <b>{description['terms'][0]}</b>."}
            for key, description in json.loads(body["messages"][-1]["content"]).items()
        }
        return build_completion(json.dumps(answer))

    @property
    def prompts(self):
        """The group descriptions of each request."""
        return [list(json.loads(body["messages"][-1]["content"]).values()) for body in self.requests]
