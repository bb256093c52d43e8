enabled: null           # null: on where the agent is a model
provider: null          # claude or openai; this and the next four are the agent's if null
model: null
base_url: null
key_env: null
prices: null
effort: null
max_turns: 6
max_evidence_chars: 24000
