# Any server of /v1/chat/completions. docs/models.md explains the keys.
name: openai
model: null             # as the server names it
models: []              # others that evolution may choose
base_url: null          # such as http://127.0.0.1:11434/v1
key_env: null           # the variable that holds the key, if not OPENAI_API_KEY
prices: null            # {input: 2, output: 10}, in dollars per million tokens
max_tokens: 16000       # of one reply, thinking included
max_job_tokens: 200000  # of one attempt; past it, the next turn is the last
retries: 4
backoff_s: 1.0
deadline_s: 1200        # for one reply
replay: null            # an earlier run, whose stored replies answer every request
