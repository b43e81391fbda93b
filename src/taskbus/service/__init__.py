"""Use cases. Each takes the `Call` that asks for it and answers in the terms of the model."""
