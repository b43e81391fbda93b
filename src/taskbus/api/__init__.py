"""HTTP: routes, problems and the OpenAPI document."""
