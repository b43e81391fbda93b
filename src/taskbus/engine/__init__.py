"""The only code that knows Redis: one typed call per verb, each run as one atomic Lua step."""
