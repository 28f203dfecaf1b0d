"""An OpenAI-compatible chat completions endpoint. Its model reads lines such as `price: 5` off the page."""

import json
import math
import re

from tests.doubles.double import Double, reply


def error(status, message, code=None, param=None, **headers):
    return reply(
        {"error": {"message": message, "type": "invalid_request_error", "param": param, "code": code}},
        status,
        **headers,
    )


def tokens(text):
    return math.ceil(len(text.encode()) / 4)


class LanguageModel(Double):
    name = "llm"
    model = "tiny-1"

    def reset(self):
        super().reset()
        self.context_tokens = 100_000
        self.unsupported = []  # Parameters, as OpenAI's reasoning models refuse `temperature` and `max_tokens`.
        self.tokens = 0  # All that it has charged.

    def answer(self, call, content=None):
        body = call.body
        if (call.method, call.path) != ("POST", "/v1/chat/completions"):
            return error(404, "Invalid URL")
        if call.bearer != self.key:
            return error(401, f"Incorrect API key provided: {call.bearer}", "invalid_api_key")
        if body.get("model") != self.model:
            return error(404, "The model does not exist", "model_not_found")
        if name := next((name for name in self.unsupported if name in body), None):
            return error(
                400, f"Unsupported parameter: '{name}' is not supported with this model.", "unsupported_parameter", name
            )
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        if schema and schema.get("type") != "object":
            return error(400, "Invalid schema for response_format 'record': schema must be of 'type: \"object\"'")
        read = sum(tokens(message["content"]) + 4 for message in body["messages"])
        if read > self.context_tokens:
            return error(
                400, f"This model's maximum context length is {self.context_tokens} tokens.", "context_length_exceeded"
            )

        page = body["messages"][1]["content"]
        content = content or (json.dumps(_fill(schema, page)) if schema else f"A page of {len(page)} characters.")
        limit = body.get("max_completion_tokens") or body.get("max_tokens") or math.inf
        finish = "length" if tokens(content) > limit else "stop"
        content = content[: 4 * limit] if finish == "length" else content
        self.tokens += read + tokens(content)
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": content, "refusal": None},
            "finish_reason": finish,
        }
        usage = {"prompt_tokens": read, "completion_tokens": tokens(content), "total_tokens": read + tokens(content)}
        head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1_700_000_000, "model": self.model}
        return reply(head | {"choices": [choice], "usage": usage})

    def say(self, content, times=None):
        self.script(lambda call: self.answer(call, content), times)

    def rate_limit(self, call):
        return error(429, "Rate limit reached for requests", "rate_limit_exceeded", Retry_After=1)

    def no_quota(self, call):
        return error(429, "You exceeded your current quota", "insufficient_quota")

    def bad_key(self, call):
        return error(401, f"Incorrect API key provided: {call.bearer}", "invalid_api_key")


def _fill(schema, page, name=""):
    """A list has an item for each paragraph that gives one. What the page does not state is null."""
    if schema["type"] == "object":
        return {
            key: _fill(inner, page, key)
            for key, inner in schema.get("properties", {"name": {"type": "string"}}).items()
        }
    if schema["type"] == "array":
        items = (_fill(schema["items"], paragraph, name) for paragraph in page.split("\n\n"))
        return [item for item in items if item and (not isinstance(item, dict) or any(item.values()))]
    found = re.search(rf"\b{name}: (\w+)", page)
    return found and (int(found[1]) if schema["type"] == "number" else found[1])
