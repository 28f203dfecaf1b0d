"""TypeSafe's Jev. It says yes to the pages and links whose text holds one of the words that it `likes`."""

import json
import re

from tests.doubles.double import Double, reply


class Jev(Double):
    name = "jev"

    def reset(self):
        super().reset()
        self.likes = ["tide"]
        self.most_tokens = 32_000

    def answer(self, call):
        if not call.bearer:
            return reply({"detail": "Not authenticated"}, 403)
        if call.bearer != self.key:
            return reply({"detail": f"Invalid API key: {call.bearer}"}, 401)
        if call.path == "/v1/models":
            return reply({"models": [{"name": "jev-latest", "description": "Newest", "release_date": "2026-09-01"}]})
        if (call.method, call.path) != ("POST", "/v1/systemone"):
            return reply({"detail": "Not Found"}, 404)
        for name in ("model", "state", "questions"):
            if not call.body.get(name):
                return reply({"detail": [{"loc": ["body", name], "msg": "Field required", "type": "missing"}]}, 422)
        state, questions = call.body["state"], call.body["questions"]
        if any(question["type"] != "noul" for question in questions.values()):
            return reply({"detail": {"error_type": "api_usage_error", "message": "Unknown question type"}}, 400)
        tokens = round(len(json.dumps(state)) / 3.7) + 35 * len(questions)
        if tokens > self.most_tokens:
            return reply({"detail": {"error_type": "max_tokens_exceeded"}}, 400)
        answers = {name: {"type": "noul", "noul": self._judge(state, asked)} for name, asked in questions.items()}
        usage = {"input_tokens": tokens, "output_tokens": 20 * len(questions)}
        return reply({"model": "jev-1.13.0", "answers": answers, "usage": usage}, x_typesafe_request_id="req-1")

    def _judge(self, state, question):
        """The model never sees a question's name, so its instructions must say what it is about."""
        group, name = re.search(r"(\w+)\.(\w+)", question["instructions"]).groups()
        return 0.93 if any(word in state[group][name]["text"].lower() for word in self.likes) else 0.02

    def rate_limit(self, call):
        return reply({"detail": "Rate limit exceeded"}, 429, Retry_After=3600)

    def brief_rate_limit(self, call):
        return reply({"detail": "Rate limit exceeded"}, 429, Retry_After=3600, retry_after_ms=10)

    def overloaded(self, call):
        return reply({"detail": "Overloaded"}, 529, retry_after_ms=10)

    def empty(self, call):
        return reply({"model": "jev-1.13.0", "answers": {}})
