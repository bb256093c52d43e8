"""Small journals written by hand, for figures that can be worked out on paper."""

import json
import uuid


def header(tasks=("a",), *, seed=0, overrides=(), **fields):
    """`tasks` is ids, or a mapping from id to split."""
    splits = tasks if isinstance(tasks, dict) else dict.fromkeys(tasks, "search")
    return {
        "kind": "run",
        "format": 1,
        "created": "2026-01-02T03:04:05+00:00",
        "config": {
            "experiment": "custom",
            "seed": seed,
            "search": {"name": "archive", "alpha": 0.05, "confirmation": True},
            "overrides": list(overrides),
        },
        "tools": {},
        "tasks": [{"id": id, "features": {}, "split": split} for id, split in splits.items()],
        "objectives": [{"name": name, "maximize": True} for name in ("margin", "solved")],
        "descriptors": [],
        "inert_genes": [],
        "seed_genome_id": "seed",
        **fields,
    }


def genome(id, parents=(), *, trial=0, rationale="", **genes):
    return {
        "kind": "genome",
        "id": id,
        "genome": genes,
        "parents": list(parents),
        "emitter": "mutation" if parents else "seed",
        "trigger": "",
        "rationale": rationale,
        "cell": [],
        "trial": trial,
        "cost_usd": 0.0,
    }


def trial(genome_id, task_id, outcome, purpose="search", *, margin=0.0, **fields):
    return {
        "kind": "trial",
        "genome_id": genome_id,
        "task_id": task_id,
        "seed": 7,
        "purpose": purpose,
        "outcome": outcome,
        "metrics": {"margin": margin},
        "detail": "",
        "attempts": [],
        "cost_usd": 0.0,
        "spent_cpu_s": 1.0,
        "elapsed_s": 1.0,
        **fields,
    }


def trials(genome_id, task_id, pattern, purpose="search"):
    """One trial for each letter: passed, failed, timeout or an error of the provider."""
    outcomes = {"P": "passed", "F": "failed", "T": "timeout", "E": "provider_error"}
    return [trial(genome_id, task_id, outcomes[letter], purpose) for letter in pattern]


def decision(challenger, verdict="promoted", *, trial=0, champion="seed", subject="genome"):
    return {
        "kind": "decision",
        "trial": trial,
        "subject": subject,
        "challenger": challenger,
        "champion": champion,
        "verdict": verdict,
        "objective": "margin",
        "evidence": {"pairs": 10, "gains": {"margin": {"mean": 0.2, "low": 0.1, "high": 0.3}}},
        "reason": f"{challenger} was {verdict}.",
    }


def write_run(folder, *rows):
    """Trials are numbered in the order given."""
    folder.mkdir(parents=True, exist_ok=True)
    run_id, ids = uuid.uuid4().hex[:12], iter(range(len(rows)))
    with (folder / "journal.jsonl").open("w", encoding="utf-8") as journal:
        for row in rows:
            numbered = {"id": next(ids)} if row["kind"] == "trial" else {}
            journal.write(json.dumps({"run_id": run_id, **numbered, **row}) + "\n")
    return folder
