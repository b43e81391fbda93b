"""One struct per Lua file: its request, by name, and the type of its answer."""
