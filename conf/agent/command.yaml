name: command
command: []             # the word {prompt} stands for the instructions and the task
env: []                 # names of the environment variables that the command may see
deadline_s: 900
instruction_files: [AGENTS.md, CLAUDE.md]
replay: null            # an earlier run, whose stored results stand in for the command
