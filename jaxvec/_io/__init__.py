"""Files, threads, signals, and the one reader of delimited text."""
