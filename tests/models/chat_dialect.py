"""How the scripted server speaks /v1/chat/completions. It thinks in the terms of /v1/messages."""

import json

PARAMETERS = {
    *("model", "max_tokens", "messages", "tools", "stream", "stream_options", "reasoning_effort"),
}
FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "refusal": "content_filter",
}
STATUS_OF_TYPE = {"billing_error": 402, "authentication_error": 401, "invalid_request_error": 400}


def as_messages_body(body):
    """The thought must come back unchanged, as DeepSeek and Kimi demand."""
    assert body.keys() <= PARAMETERS, body.keys() - PARAMETERS
    assert body["stream_options"] == {"include_usage": True}
    assert all(tool["type"] == "function" for tool in body["tools"])
    converted = {key: body[key] for key in ("model", "max_tokens", "stream")}
    converted["tools"] = [
        {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
        for f in (tool["function"] for tool in body["tools"])
    ]
    if "reasoning_effort" in body:
        converted["output_config"] = {"effort": body["reasoning_effort"]}
    messages = converted["messages"] = []
    for message in body["messages"]:
        role, text = message["role"], [{"type": "text", "text": message["content"]}]
        if role == "system":
            converted["system"] = text
        elif role == "user":
            messages.append({"role": role, "content": text})
        elif role == "tool":
            if messages[-1]["role"] == "assistant":
                messages.append({"role": "user", "content": []})
            result = {"tool_use_id": message["tool_call_id"], "content": message["content"]}
            messages[-1]["content"].append({"type": "tool_result", **result})
        else:
            thought = {
                "type": "thinking",
                "thinking": "",
                "signature": message["reasoning_content"],
            }
            calls = [_block(made) for made in message.get("tool_calls", ())]
            said = text if message["content"].strip() else []
            messages.append({"role": role, "content": [thought, *said, *calls]})
    return converted


def _block(made):
    assert made.keys() == {"id", "type", "function"}
    name, arguments = made["function"]["name"], json.loads(made["function"]["arguments"])
    return {"type": "tool_use", "id": made["id"], "name": name, "input": arguments}


def error_body(error):
    """Inside a stream the status goes in `code`, as OpenRouter and llama.cpp have it."""
    in_stream = STATUS_OF_TYPE.get(error.type, 500) if error.status == 200 else None
    return {
        "error": {"message": error.message, "type": error.type, "code": error.code or in_stream}
    }


def completion(message, fault=None):
    thought, *blocks = message["content"]
    said = {"role": "assistant", "reasoning_content": thought["signature"]}
    said["content"] = "".join(block.get("text", "") for block in blocks) or None
    said["tool_calls"] = [
        {
            "id": block["id"],
            "type": "function",
            "function": {
                "name": block["name"],
                "arguments": "{]" if fault == "bad_json" else json.dumps(block["input"]),
            },
        }
        for block in blocks
        if block["type"] == "tool_use"
    ]
    reason = FINISH_REASONS.get(message["stop_reason"], message["stop_reason"])
    tokens = message["usage"]["input_tokens"], message["usage"]["output_tokens"]
    return {
        "id": message["id"],
        "model": message["model"],
        "choices": [{"index": 0, "message": said, "finish_reason": reason}],
        "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]},
    }


def stream(message, fault):
    whole = completion(message, fault)
    [choice] = whole["choices"]
    said, deltas = choice["message"], [{"role": "assistant", "content": ""}]
    for name in ("reasoning_content", "content"):
        deltas += ({"role": "assistant", name: part} for part in halves(said[name] or ""))
    for index, made in enumerate(said["tool_calls"]):
        first, second = halves(made["function"]["arguments"])
        opening = made | {"index": index, "function": made["function"] | {"arguments": first}}
        deltas.append({"tool_calls": [opening]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
    chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    if fault == "overloaded":
        chunks.append({"error": {"message": "Overloaded", "code": 529}})
    elif whole_reply := fault not in ("cut", "dropped", "garbled"):
        chunks.append(
            {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
        )
        chunks.append({"choices": [], "usage": whole["usage"]})
    return events(chunks) + "data: [DONE]\n\n" * (fault != "overloaded" and whole_reply)


def events(chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]
