"""What does a job: Claude or a command, with the account that pays for it and keeps its replies."""
