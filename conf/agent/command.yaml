name: command
command: []             # the words {prompt}, {instructions} and {task} stand for those texts
env: []                 # names of the environment variables that the command may see
deadline_s: 900
instruction_files: [AGENTS.md, CLAUDE.md]
replay: null            # an earlier run, whose stored results stand in for the command
