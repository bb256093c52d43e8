import pytest

from evoharness.suites.root_cause.bugs import BUNDLED, Answer, load_bugs
from evoharness.suites.root_cause.scoring import SUCCESS, locate, score, split_answer

FILES = ["failure.log", "rtl/fifo.v", "rtl/top.v", "tb/top.v", "tb/fifo.v.in", "mes clés/clé 2.sv"]
ANSWER = Answer(file="rtl/fifo.v", lines=(22, 23), terms=(("DEPTH",), (">=", "==")))


def points(text, answer=ANSWER, scoring="exact", files=FILES):
    place, change = split_answer(text)
    return score(locate(place, files), change, answer, scoring)


@pytest.mark.parametrize(
    "text",
    [
        "rtl/fifo.v:22",
        "rtl/fifo.v:23",
        "rtl/fifo.v:22-23",
        "rtl/fifo.v:22:17",
        "fifo.v(22)",
        "./rtl/fifo.v#L22",
        "rtl\\fifo.v:22",
        "/tmp/x/work/rtl/fifo.v:22",
        "`rtl/fifo.v`, line 22.",
        "**rtl/fifo.v**: Line 22, 8-bit pointers",
        "The fault is on line 22 of fifo.v, where level > 8 lets a 9th byte in.",
        "Line 22 in rtl/fifo.v (assign full = level > 4'd8), as failure.log:4 shows",
        "rtl/fifo.v:22, that is, fifo.v line 22",
        "rtl/fifo.v 22",
        "Fix: use >= in rtl/fifo.v:22",
        '{"file": "rtl/fifo.v", "line": 22, "explanation": "tb/top.v loses a byte"}',
        "See rtl/fifo.v:22, where level is 8 or 9. That is why tb/top.v loses a byte.",
        "The fault is in rtl/fifo.v. Look at line 22.",
        "File: rtl/fifo.v\nLine: 22",
        '{"file": "rtl/fifo.v", "line": 22}',
        '{"line_number": "22", "path": "rtl\\/fifo.v"}',
        '{"file": "rtl/fifo.v", "start_line": 22, "end_line": 23}',
        '```json\n{"change": "as in rtl/top.v:3", "location": "rtl/fifo.v:22"}\n```',
        "rtl/fifo.v:22\nChange: use >=, so that tb/top.v:40 no longer fails.",
        "rtl/fifo.v:22\n\n**Recommended fix**: as line 21 does",
    ],
)
def test_every_wording_of_the_right_place_passes(text):
    assert points(text) == 1


@pytest.mark.parametrize(
    "text",
    [
        "rtl/fifo.v:21",
        "rtl/fifo.v:220",
        "rtl/fifo.v",
        "line 22",
        "rtl/top.v:22",
        "tb/fifo.v:22",
        "tb/fifo.v.in:22",
        "rtl/async_fifo.v:22",
        "rtl/fifo.v:1-999999999",
        "rtl/fifo.v:21-23",
        "rtl/fifo.v:22, 30",
        "rtl/fifo.v:22 or maybe 30",
        "rtl/fifo.v:22 (or else on 30)",
        "rtl/fifo.v:22, :30",
        "rtl/fifo.v:22; it could also be 30",
        "lines 22 and 30 of rtl/fifo.v",
        "rtl/fifo.v:22 or rtl/fifo.v:30",
        "rtl/fifo.v:22 or rtl/top.v:22",
        "rtl/fifo.v:22, or somewhere in tb/top.v",
        "It is rtl/fifo.v:22. It might be in rtl/top.v.",
        "rtl/fifo.v:22 or unheard_of.v:22",
        '{"file": "rtl/fifo.v", "lines": [22, 30]}',
        '[{"file": "rtl/fifo.v", "line": 22}, {"file": "rtl/top.v", "line": 9}]',
        '[{"location": "rtl/fifo.v:22", "change": "a"}, {"location": "rtl/top.v:9"}]',
        "1. rtl/fifo.v:22\nChange: a\n2. rtl/top.v:9\nChange: b",
        "rtl/top.v:9\nChange: rtl/fifo.v:22",
    ],
)
def test_a_wrong_vague_or_hedged_place_does_not_pass(text):
    assert points(text) == 0
    assert points(text, scoring="graded") < SUCCESS


def test_a_bare_name_counts_only_where_one_file_has_it():
    answer = Answer(file="rtl/top.v", lines=(3,))
    assert [points(text, answer) for text in ("top.v:3", "rtl/top.v:3", "tb/top.v:3")] == [0, 1, 0]


@pytest.mark.parametrize("text", ["mes clés/clé 2.sv:5", '{"file": "cl\\u00e9 2.sv", "line": 5}'])
def test_a_name_may_have_spaces_and_accents(text):
    assert points(text, Answer(file="mes clés/clé 2.sv", lines=(5,))) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rtl/fifo.v:22\nChange: level >= depth", 1.0),
        ("rtl/fifo.v:22", 0.8),
        ("rtl/fifo.v:21\nChange: level >= DEPTH", 0.9),
        ("rtl/fifo.v:21\nChange: rename DEPTH", 0.8),
        ("rtl/fifo.v:21", 0.7),
        ("rtl/fifo.v:90\nChange: level >= DEPTH", 0.5),
        ("rtl/top.v:22\nChange: level >= DEPTH", 0.0),
    ],
)
def test_the_graded_score_weighs_file_line_and_change(text, expected):
    assert points(text, scoring="graded") == expected


def test_each_bundled_answer_earns_full_marks():
    for bug in load_bugs(BUNDLED).values():
        answer = bug.declared.answer
        text = f"{answer.file}:{answer.lines[0]}\nChange: {answer.change}"
        assert points(text, answer, "graded", bug.files) == 1
