"""What each provider's server answers, for an `Endpoint` that stands for one."""

import json

from tests.support.endpoint import Answer

KEY = "sk-the-key-of-the-tests-0123456789"


def model_runner(endpoint, **options):
    """An OpenAI-compatible server."""
    return {"kind": "model", "model": "small", "base_url": f"{endpoint.url}/v1", **options}


def says(text, *, finish="stop", model="small", **message):
    choice = {"index": 0, "finish_reason": finish}
    choice["message"] = {"role": "assistant", "content": text, **message}
    return Answer(
        body={
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1803891600,
            "model": model,
            "choices": [choice],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
        }
    )


def calls(tool, /, **arguments):
    return calls_each((tool, json.dumps(arguments)))


def calls_each(*pairs, model="small"):
    """Like some real servers, it uses the same ids in every reply."""
    made = [
        {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments) in enumerate(pairs)
    ]
    return says(None, finish="tool_calls", tool_calls=made, model=model)


def tools_offered(call):
    return [tool["function"]["name"] for tool in call.json.get("tools", [])]


def last_said(call):
    return call.json["messages"][-1]["content"]


class OpenAi:
    model = "openai:gpt-4o"
    path = "/v1/chat/completions"
    dollars_a_step = 0.0035

    def runner(self, endpoint, **options):
        return model_runner(endpoint, model=self.model, api_key=KEY, **options)

    def says(self, text):
        return says(text, model="gpt-4o")

    def calls(self, tool, **arguments):
        return calls_each((tool, json.dumps(arguments)), model="gpt-4o")

    def refuses(self, status, message, **headers):
        return Answer(status, {"error": {"message": message, "type": "error"}}, headers)

    def signed(self, call):
        return call.headers["authorization"] == f"Bearer {KEY}"


class Anthropic(OpenAi):
    model = "anthropic:claude-haiku-4-5"
    path = "/v1/messages"
    dollars_a_step = 0.0015

    def says(self, text):
        return self._message({"type": "text", "text": text}, "end_turn")

    def calls(self, tool, **arguments):
        use = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": arguments}
        return self._message(use, "tool_use")

    def _message(self, block, stop):
        return Answer(
            body={
                "id": "msg_1",
                "type": "message",
                "role": "assistant",
                "model": "claude-haiku-4-5",
                "content": [block],
                "stop_reason": stop,
                "usage": {"input_tokens": 1000, "output_tokens": 100},
            }
        )


class Bedrock:
    """Needs AWS_ENDPOINT_URL_BEDROCK_RUNTIME to name the endpoint."""

    model = "bedrock:us.amazon.nova-pro-v1:0"
    path = "/model/us.amazon.nova-pro-v1%3A0/converse"
    dollars_a_step = 0.00112

    def runner(self, endpoint, **options):
        return {"kind": "model", "model": self.model, **options}

    def says(self, text):
        return self._message({"text": text}, "end_turn")

    def calls(self, tool, **arguments):
        use = {"toolUseId": "tooluse_1", "name": tool, "input": arguments}
        return self._message({"toolUse": use}, "tool_use")

    def refuses(self, status, message, **headers):
        kind = "ThrottlingException" if status == 429 else "ValidationException"
        return Answer(status, {"message": message}, {"x-amzn-ErrorType": kind, **headers})

    def signed(self, call):
        return call.headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=testing/")

    def _message(self, block, stop):
        return Answer(
            body={
                "output": {"message": {"role": "assistant", "content": [block]}},
                "stopReason": stop,
                "usage": {"inputTokens": 1000, "outputTokens": 100, "totalTokens": 1100},
                "metrics": {"latencyMs": 1},
            }
        )
