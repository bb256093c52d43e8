name: command
command: []             # the word {prompt} stands for the instructions and the task
env: []                 # names of the environment variables that the command may see
deadline_s: 900
sandbox: true
mounts: []              # further files and folders that it may read in the sandbox
instruction_files: [AGENTS.md, CLAUDE.md]
replay: null            # an earlier run, whose stored results stand in for the command
