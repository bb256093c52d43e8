"""What every kind of run shares: the journal, the limits, the loop and the executors."""
