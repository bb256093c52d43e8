"""What the folder of a `files` gene does to a job, and the sandbox in which its code runs."""
