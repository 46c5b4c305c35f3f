"""One run: its options, its workdir and its record, resuming, and starting from earlier vectors."""
