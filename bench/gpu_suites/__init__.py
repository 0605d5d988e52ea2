"""Each module here has a function, `run`, that times its cases on a GPU and prints tables."""
