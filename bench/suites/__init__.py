"""Each module here has a list, `CASES`, which cpu.py finds."""
