import json
import pickle

import pytest

from evoharness.errors import UsageError
from evoharness.runs.suite import text_id
from evoharness.suites.root_cause.bugs import BUNDLED
from evoharness.suites.root_cause.suite import RootCauseSuite
from tests.models.scripted_server import Error, ScriptedServer, call, say
from tests.suites.harnesses import genome, shell_agent, space, write_tree

RIGHT = call("submit", location="rtl/sync_fifo.v:22", change="Use >=.")
FIFO = {"path": "rtl/sync_fifo.v"}
SPEC = {"path": "SPEC.md"}


def run_uart(agent, **genes):
    suite = pickle.loads(pickle.dumps(RootCauseSuite(agent)))
    task = next(task for task in suite.tasks if task.id == "uart_1")
    return suite.run(genome("root_cause", **genes), task, 0)


@pytest.fixture
def play(tmp_path):
    """The result of a scripted trial, and what the tools said to each reply but the last."""

    def play(replies, **genes):
        with ScriptedServer(replies) as server:
            result = run_uart(server.agent(tmp_path, retries=0), **genes)
        return result, ["\n".join(request.results) for request in server.requests[1:]]

    return play


def test_an_agent_that_searches_reads_and_names_the_line_passes(play):
    read = call("inspect", reads=[{**FIFO, "first": 21, "last": 22}])
    result, said = play([call("inspect", searches=["ASSIGN FULL"]), read, RIGHT])
    assert "rtl/sync_fifo.v:22: assign full  = level > DEPTH;" in said[0]
    assert said[1].split("\n")[1:3] == [
        "21:   assign empty = level == 0;",
        "22:   assign full  = level > DEPTH;",
    ]
    assert (result.outcome, result.metrics["turns"], result.metrics["score"]) == ("passed", 3, 1)
    assert result.cost_usd > 0
    assert result.attempts[0]["change"] == "Use >=."
    assert result.attempts[0]["transcript"] in map(text_id, result.texts)


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        ([say("It is line 22 of sync_fifo.v.")], "passed"),
        ([say('{"file": "rtl/sync_fifo.v", "line": 22}')], "passed"),
        ([call("submit", location="rtl/uart_rx.v:22")], "failed"),
        ([call("submit", location="rtl/sync_fifo.v:22 or rtl/uart_rx.v:9")], "failed"),
        ([say("Somewhere in the queue.")], "malformed"),
        ([say("rtl/sync_fifo.v:22 " * 2000)], "malformed"),
        ([call("inspect", reads=[FIFO])] * 2, "timeout"),
        ([Error(529, "overloaded_error")], "provider_error"),
    ],
)
def test_a_wrong_answer_a_timeout_and_an_outage_stay_apart(play, replies, outcome):
    result, _ = play(replies, max_turns=2)
    assert result.outcome == outcome
    assert "sync_fifo" not in result.detail


def test_the_tools_reach_neither_the_answer_nor_anything_outside(play):
    paths = ["../../uart_1/task.yaml", "rtl/../../cpu/SPEC.md", str(BUNDLED / "uart_1/task.yaml")]
    looks = call("inspect", reads=[{"path": p} for p in paths], searches=["ninth byte", ">= DEPTH"])
    _, said = play([looks, RIGHT])
    assert said[0].count("The workspace has no such file.") == 3
    assert said[0].count("No match.") == 2


@pytest.mark.parametrize(
    ("genes", "calls", "refused"),
    [
        (
            {"grounded_search": True},
            [
                {"searches": ["rptr"]},
                {"searches": ["rptr"], "reads": [FIFO]},
                {"searches": ["rptr", "rx_error"]},
            ],
            [True, True, False],
        ),
        (
            {"max_reads": 2},
            [{"reads": [FIFO, SPEC]}, {"reads": [{"path": "run.sh"}]}, {"searches": ["full"]}],
            [False, True, False],
        ),
        (
            {"max_repeated_reads": 1},
            [{"reads": [FIFO]}] * 2 + [{"reads": [{**FIFO, "first": 2}]}, {"reads": [SPEC]}],
            [False, False, True, False],
        ),
        (
            {"min_batch": 2},
            [{"reads": [FIFO]}, {"searches": ["a", "a"]}, {"reads": [FIFO], "searches": ["full"]}],
            [True, True, False],
        ),
    ],
)
def test_a_request_that_breaks_a_rule_is_refused_and_counted(play, genes, calls, refused):
    result, said = play([*(call("inspect", **arguments) for arguments in calls), RIGHT], **genes)
    assert ["Refused." in text for text in said] == refused
    assert result.metrics["violations"] == sum(refused)
    assert result.attempts[0][f"violations_{next(iter(genes))}"] == sum(refused)


def test_past_the_given_turn_the_tools_wait_for_a_commitment_to_one_place(play):
    look = call("inspect", searches=["full"])
    vague, firm = call("commit", location="the queue"), call("commit", location="uart_tx.v:3")
    result, said = play([look, look, vague + look, firm + look, RIGHT], commit_by_turn=1)
    assert ["Refused." in text for text in said] == [False, True, True, False]
    assert (result.outcome, result.metrics["violations"]) == ("passed", 2)


@pytest.mark.parametrize(("forced", "outcome"), [(True, "passed"), (False, "timeout")])
def test_a_forced_answer_saves_an_agent_that_would_read_on(play, forced, outcome):
    def reader(request):
        return RIGHT if "last turn" in request.latest else call("inspect", searches=["full"])

    assert play(reader, max_turns=3, force_answer=forced)[0].outcome == outcome


def test_each_gene_is_proved_to_have_reached_the_model(play):
    genes = {"notes": ["Mind ${the} gap."], "grounded_search": True, "min_batch": 2}
    result, _ = play([RIGHT], commit_by_turn=3, **genes)
    proof = next(text for text in result.texts if text_id(text) == result.attempts[0]["activation"])
    found = json.loads(proof)["genes"]
    assert found.keys() == space("root_cause").genes.keys() - {"force_answer"}
    assert all(find["in"] for finds in found.values() for find in finds)


def test_a_command_gets_the_workspace_and_its_notes_and_nothing_hidden(tmp_path):
    script = """
        grep -q 'Mind the gap' AGENTS.md && ! grep -rq 'ninth byte' . &&
        grep -Hn 'level > DEPTH' rtl/*.v | cut -d: -f1,2 > ANSWER.txt &&
        echo 'Change: as rtl/uart_top.v:17 expects' >> ANSWER.txt
    """
    agent = shell_agent(tmp_path, script)
    assert run_uart(agent, notes=["Mind the gap."]).outcome == "passed"
    live = space("root_cause", inert=RootCauseSuite(agent).inert_genes).live
    assert list(live) == ["prompt", "notes"]


def test_private_tasks_are_dealt_into_splits_and_a_change_to_one_shows(tmp_path):
    files = {"design/a.v": "wire x;\n"}
    for number in range(8):
        files[f"t{number}/task.yaml"] = "workspace: ../design\nanswer: {file: a.v, lines: [1]}"
        files[f"t{number}/failure.log"] = "ERROR\n" * 9000
    agent, path = shell_agent(tmp_path, "true"), write_tree(tmp_path / "bugs", files)
    suite = RootCauseSuite(agent, path=path)
    splits = [task.split for task in suite.tasks]
    assert [splits.count(split) for split in ("search", "validation", "held_out")] == [4, 2, 2]
    write_tree(path, {"design/a.v": "wire y;\n"})
    assert RootCauseSuite(agent, path=path).tools != suite.tools
    with pytest.raises(UsageError, match="exact or graded"):
        RootCauseSuite(agent, scoring="fuzzy")
