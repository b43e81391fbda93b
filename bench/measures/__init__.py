"""One module for each measure, named as on the command line.

A module has a docstring whose first line says what it measures, and `run(options)`, which prints its
figures. `options.quick` asks for small sizes. It may add options of its own in `add_options(parser)`.
"""
