"""Each module here has a list, `CASES`, which the race on the CPU finds."""
