"""Each module here has a function, `run`, that prints its tables of the race on a GPU."""
