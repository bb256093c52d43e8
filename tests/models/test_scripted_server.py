"""The other tests mean something only if the server refuses what the API refuses."""

import copy

import pytest

from tests.models.jobs import SUBMITTED, job
from tests.models.scripted_server import ScriptedServer, call, check

SPOILERS = {
    "altered history": [
        lambda body: body["system"][0].update(text="Other."),
        lambda body: body["tools"].pop(0),
        lambda body: body["messages"][0]["content"][0].update(text="Other."),
        lambda body: body["messages"][1]["content"].pop(0),
    ],
    "without its call": [lambda body: body["messages"][2]["content"][0].update(tool_use_id="x")],
    "without its one result": [
        lambda body: body["messages"][2].update(content=[{"type": "text", "text": "Go on."}])
    ],
    "dropped parameters": [lambda body: body.update(temperature=0)],
    "prefill": [lambda body: body["messages"].pop()],
    "tool_choice": [lambda body: body.update(tool_choice={"type": "any"})],
    "budget": [lambda body: body.update(thinking={"type": "enabled", "budget_tokens": 1024})],
    "empty text": [
        lambda body: body["messages"][2]["content"].append({"type": "text", "text": ""})
    ],
    "extra inputs": [lambda body: body["messages"][1]["content"][1].update(parsed_output=None)],
}


def test_the_server_refuses_each_way_of_spoiling_a_good_request(tmp_path):
    with ScriptedServer([call("echo", word="hi"), SUBMITTED]) as server:
        server.agent(tmp_path).work(job())
    for complaint, spoilers in SPOILERS.items():
        for spoil in spoilers:
            body = copy.deepcopy(server.requests[1].body)
            check(body)
            spoil(body)
            with pytest.raises(ValueError, match=complaint):
                check(body)
