enabled: null           # null: on with agent=claude, off with any other agent
model: null             # null: the agent's
effort: null
max_turns: 6
max_evidence_chars: 24000
