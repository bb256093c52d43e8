"""ABC's scripts for a window. Each ends by mapping it, within the times at its borders."""

MAP = "&get -n; &dch -C 100; &nf -p; &put"
MAP_AS_IT_IS = "&get -n; &nf; &put"


def _balance(inputs: int) -> str:
    """Each cut of so many inputs becomes a sum of products, with its latest input last."""
    return f"dch -C 100; if -g -K {inputs}; strash; "


FOR_SPEED = {
    "remap": MAP,
    "balance4": _balance(4) * 2 + MAP,
    "balance6": _balance(6) + MAP,
    "balance_twice": _balance(6) * 2 + MAP,
    "rewrite_and_balance": f"dc2; {_balance(6) * 2}{MAP}",
    "decompose": f"dch -C 100; if -x -K 6; strash; {MAP}",
    "cofactor": f"if -K 4; speedup; if -g; strash; {MAP}",
    "sopb": f"&get -n; &sopb; &st; &sopb; &st; &put; {MAP}",
    "choices": "&get -n; " + "&synch2; &if -g; &st; " * 2 + "&synch2; &nf -p; &put",
    "shrink_and_balance": f"&get -n; &syn2; &put; {_balance(6) * 2}{MAP}",
    "by_fanout": f"{_balance(6)}dch -C 100; map -F 10",
    "collapse": f"collapse -B 2000; strash; dc2; {_balance(6) * 2}{MAP}",
    "deepsyn": f"&get -n; &deepsyn -J 1; &st; &put; {_balance(6) * 2}{MAP}",
}
FOR_AREA = {
    "remap": MAP,
    "resubstitute": f"resub -K 8 -N 2; dc2; resub -K 10 -N 2 -z; {MAP}",
    "dont_cares": f"if -K 4 -a; mfs2; strash; dc2; {MAP}",
}
MOST_GATES = {"collapse": 150, "deepsyn": 300, "rewrite_and_balance": 1500}
"""For the scripts that are too slow on larger windows."""
