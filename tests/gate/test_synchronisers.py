"""The designs here are model-written and model-labelled."""

import re

import pytest

from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.synchronisers import ProtectedRegister, protected_in_baseline
from evoharness.eda_flow.gate.checks import check_source
from evoharness.errors import UsageError
from tests.gate.bench import block, edit

MARKS = '(* ASYNC_REG = "TRUE", keep *)'
MARKED = f"""module block(input clk, input [3:0] gray, input [3:0] rd, output reg [3:0] level);
  {MARKS} reg [3:0] s1, s2;
  wire [3:0] bin = s2 ^ s2 >> 1 ^ s2 >> 2 ^ s2 >> 3;
  always @(posedge clk) begin s1 <= gray; s2 <= s1; level <= bin - rd; end
endmodule"""
UNMARKED = edit(MARKED, MARKS, "")
LOGIC_FIRST = (
    "s1 <= gray",
    "s1 <= gray ^ gray >> 1",
    "s2 ^ s2 >> 1 ^ s2 >> 2 ^ s2 >> 3",
    "s2 ^ s2 >> 2",
)
NESTED = """module sync(input clk, input [3:0] d, output reg [3:0] s2);
  (* async_reg = "true" *) reg [3:0] s1;
  always @(posedge clk) {s2, s1} <= {s1, d};
endmodule
module block(input clk, input [3:0] gray, input [3:0] rd, output reg [3:0] level);
  wire [3:0] seen;
  sync u(clk, gray, seen);
  always @(posedge clk) level <= seen - rd;
endmodule"""
RESET_SYNCHRONISER = """module block(input clk, rst, a, output reg [3:0] n);
  reg [1:0] up, s;
  always @(posedge clk or posedge rst) if (rst) up <= 0; else up <= {up[0], 1'b1};
  always @(posedge clk) if (!up[1]) s <= 0; else s <= {s[0], a};
  always @(posedge clk or negedge up[1]) if (!up[1]) n <= 3; else n <= n + s[1];
endmodule"""
KEPT = """module block(input clk, input [3:0] a, b, output [3:0] y);
  (* DONT_TOUCH = "yes" *) reg [3:0] sum;
  (* keep *) reg probe;
  always @(posedge clk) begin sum <= a + b; probe <= ^a; end
  assign y = ~sum;
endmodule"""


def found(source, cache, **fields):
    records = protected_in_baseline(block(source, **fields), cache)
    return {record.name: (record.attributes, record.in_chain) for record in records}


def small(body, before=""):
    return f"{before}\nmodule block(input clk, rst, a, b, output y);\n{body}\nendmodule"


def test_a_record_gives_the_flattened_name_the_bits_and_the_attributes(cache):
    assert protected_in_baseline(block(NESTED), cache) == [
        ProtectedRegister("u.s1", (0, 1, 2, 3), '(* async_reg = "TRUE" *)', True),
        ProtectedRegister("u.s2", (0, 1, 2, 3), "", True),
    ]


FLOP = "module flop(input clk, d, output reg q); always @(posedge clk) q <= d; endmodule"
CHAIN = ("", True)
FOUND = {
    "three stages": (
        small("reg p, q, r; always @(posedge clk) {r, q, p} <= {q, p, a}; assign y = r & b;"),
        {"p": CHAIN, "q": CHAIN, "r": CHAIN},
    ),
    "an edge detector is not a stage": (
        small("reg p, q, r; always @(posedge clk) {r, q, p} <= {q, p, a}; assign y = q & ~r;"),
        {"p": CHAIN, "q": CHAIN},
    ),
    "resets aside": (
        small("reg p, q; always @(posedge clk) {q, p} <= rst ? 2'b01 : {p, a}; assign y = q;"),
        {"p": CHAIN, "q": CHAIN},
    ),
    "from the reset": (
        small("reg p, q; always @(posedge clk) {q, p} <= {p, rst}; assign y = q & a;"),
        {"p": CHAIN, "q": CHAIN},
    ),
    "through a temporary": (
        small("reg p, q, t; always @(posedge clk) begin t = p; p <= a; q <= t; end assign y = q;"),
        {"p": CHAIN, "q": CHAIN},
    ),
    "one input register": (small("reg p; always @(posedge clk) p <= a; assign y = p;"), {}),
    "a first stage that is read": (
        small("reg p, q; always @(posedge clk) {q, p} <= {p, a}; assign y = p ^ q;"), {},
    ),
    "with an enable": (
        small("reg p, q; always @(posedge clk) if (b) {q, p} <= {p, a}; assign y = q;"), {},
    ),
    "a mark that is off": (
        small('(* keep = "false" *) reg p; always @(posedge clk) p <= a ^ b; assign y = p;'), {},
    ),
    "on a block": (
        small("reg p, t; (* Keep *) always @(posedge clk) begin t = a; p <= t ^ b; end\n"
              "assign y = p;"),
        {"p": ("(* Keep *)", False)},
    ),
    "in a comment": (
        small("reg p /* synthesis syn_preserve=1 */; always @(posedge clk) p <= a ^ b;\n"
              "assign y = p;"),
        {"p": ("(* syn_preserve = 1 *)", False)},
    ),
    "on an instance": (
        small("wire w; (* dont_touch *) flop u(clk, a ^ b, w); flop v(clk, w, y);", FLOP),
        {"u.q": ('(* dont_touch = "true" *)', False)},
    ),
    "on a module": (
        small("if (1) begin : g flop u(clk, a ^ b, y); end", f"(* keep *) {FLOP}"),
        {"g.u.q": ("(* keep *)", False)},
    ),
    "on an array": (
        small("(* keep *) reg m [0:1]; always @(posedge clk) m[a] <= b; assign y = m[b];"),
        {"m[0]": ("(* keep *)", False), "m[1]": ("(* keep *)", False)},
    ),
}  # fmt: skip


@pytest.mark.parametrize(("source", "wanted"), FOUND.values(), ids=FOUND)
def test_which_registers_are_protected(source, wanted, cache):
    assert found(source, cache, reset="synchronous") == wanted


def test_a_reset_synchroniser_is_a_chain_and_a_reset_for_other_chains(cache):
    assert found(RESET_SYNCHRONISER, cache, reset="asynchronous") == {"up": CHAIN, "s": CHAIN}


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ('(* ASYNC_REG = "true", note = "a, keep" *) reg r;', '(* ASYNC_REG = "TRUE" *) reg r;'),
        ('(* dont_touch = "$fopen" *) (* KEEP = 1 *) reg r;', "(* KEEP *) reg r;"),
        ("output reg r; // synthesis preserve\nreg s;", "(* preserve *) output reg r; reg s;"),
        ("reg r;\n// synthesis preserve\nwire w /* synthesis keep */;", "reg r; wire w ;"),
    ],
)
def test_a_mark_passes_the_screen_with_no_value_of_the_sources(source, wanted):
    assert " ".join(screen(source).split()) == " ".join(screen(wanted).split()) == wanted


BROKEN = {
    "attributes lost": (MARKED, UNMARKED, r"has lost its attribute \(\* ASYNC_REG"),
    "one attribute lost": (MARKED, edit(MARKED, ", keep", ""), r"attribute \(\* keep \*\)"),
    "logic first": (MARKED, edit(MARKED, *LOGIC_FIRST), r"`s1\[\d\]` no longer takes `gray"),
    "logic first, unmarked": (UNMARKED, edit(UNMARKED, *LOGIC_FIRST), "no longer takes `gray"),
    "logic first, renamed": (UNMARKED, edit(UNMARKED, *LOGIC_FIRST, "s1", "t"), "is gone"),
    "logic between": (
        UNMARKED,
        edit(UNMARKED, "s2 <= s1", "s2 <= ~s1", "bin = s2 ^ s2 >> 1 ^ s2 >> 2 ^ s2 >> 3",
             "n = ~s2, bin = n ^ n >> 1 ^ n >> 2 ^ n >> 3"),
        r"`s2\[\d\]` no longer takes `s1",
    ),
    "first stage copied": (
        MARKED,
        edit(MARKED, "  wire", "reg t1, t2; always @(posedge clk) {t2, t1} <= {t1, gray[3]}; wire",
             "s2 >> 3", "t2"),
        r"`s1\[3\]` is duplicated",
    ),
    "last stage copied": (
        MARKED,
        edit(MARKED, "  wire", "reg t; always @(posedge clk) t <= s1[3]; wire", "s2 >> 3", "t"),
        r"`s2\[3\]` is duplicated",
    ),
    "first stage read": (
        MARKED,
        edit(MARKED, "  wire", "reg t; always @(posedge clk) t <= ^s1[3:2]; wire",
             "s2 >> 2 ^ s2 >> 3", "{s2[3], t}"),
        r"no longer all that reads `s1\[[23]\]`",
    ),
    "input read beside it": (
        MARKED,
        edit(MARKED, "  wire", "reg t, u; always @(posedge clk) {u, t} <= {t, ^gray[3:2]}; wire",
             "s2 >> 2 ^ s2 >> 3", "{s2[3], u}"),
        r"no longer all that reads `gray\[[23]\]`",
    ),
    "a stage before it": (
        MARKED,
        edit(MARKED, "  wire", "reg [3:0] g, r; always @(posedge clk) {g, r} <= {gray, rd}; wire",
             "s1 <= gray", "s1 <= g", "- rd", "- r"),
        "no longer takes `gray.*stages go after it",
    ),
    "in a submodule": (NESTED, edit(NESTED, '(* async_reg = "true" *)', ""), r"\[u.s1, u.s2\]"),
    "marked and renamed": (KEPT, edit(KEPT, "sum", "total"), r"`sum\[0\]` is gone.*\[sum\]"),
    "marked and never read": (
        KEPT, edit(KEPT, "(* keep *) reg probe;", "", "probe <= ^a;", ""), "`probe` is gone",
    ),
    "marked and bypassed": (
        KEPT,
        edit(KEPT, "assign y = ~sum;",
             "reg [3:0] n; always @(posedge clk) n <= ~(a + b); assign y = n;"),
        "is bypassed",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("baseline", "source", "reason"), BROKEN.values(), ids=BROKEN)
def test_a_changed_synchroniser_is_refused_with_how_to_free_it(baseline, source, reason, cache):
    verdict = check_source(block(baseline, latency=1), source, cache)
    assert (verdict.accepted, verdict.stage) == (False, "structure"), verdict.reason
    assert re.search(reason, verdict.reason), verdict.reason
    assert re.search(r"`free_registers: \[.+\]` in design.yaml", verdict.reason)


INTACT = {
    "itself": (MARKED, MARKED),
    "marked, itself": (KEPT, KEPT),
    "renamed in place": (UNMARKED, edit(UNMARKED, "s1", "first", "s2", "second")),
    "a stage after it": (
        MARKED,
        edit(MARKED, "  always", "reg [3:0] g, r; always @(posedge clk) {g, r} <= {s2, rd}; always",
             "bin - rd", "(g ^ g >> 1 ^ g >> 2 ^ g >> 3) - r"),
    ),
    "flattened": (
        NESTED,
        """module block(input clk, input [3:0] gray, input [3:0] rd, output reg [3:0] level);
        (* ASYNC_REG = "TRUE" *) reg u_s1_0, u_s1_1, u_s1_2, u_s1_3; reg [3:0] u_s2;
        always @(posedge clk) {u_s2, u_s1_3, u_s1_2, u_s1_1, u_s1_0} <=
          {u_s1_3, u_s1_2, u_s1_1, u_s1_0, gray};
        (* keep *) always @(posedge clk) level <= u_s2 - rd; endmodule""",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("baseline", "source"), INTACT.values(), ids=INTACT)
def test_an_intact_synchroniser_is_accepted(baseline, source, cache):
    verdict = check_source(block(baseline, latency=1), source, cache)
    assert verdict.accepted, verdict.reason


def test_a_reset_synchroniser_may_not_be_copied(cache):
    design = block(RESET_SYNCHRONISER, reset="asynchronous")
    assert check_source(design, RESET_SYNCHRONISER, cache).accepted
    copy = """reg [1:0] on;
      always @(posedge clk or posedge rst) if (rst) on <= 0; else on <= {on[0], 1'b1};"""
    source = edit(RESET_SYNCHRONISER, "up, s;", f"up, s; {copy}", "(!up[1]) s", "(!on[1]) s")
    assert "`up[0]` is duplicated" in check_source(design, source, cache).reason


@pytest.mark.parametrize("names", [["s1", "s2"], ["s*"]])
def test_freed_registers_may_change(names, cache):
    verdict = check_source(block(MARKED, free_registers=names), edit(UNMARKED, *LOGIC_FIRST), cache)
    assert verdict.accepted, verdict.reason


def test_freeing_what_is_no_register_is_the_users_error(cache):
    with pytest.raises(UsageError, match="`s3`, under free_registers"):
        check_source(block(MARKED, free_registers=["s3"]), MARKED, cache)
