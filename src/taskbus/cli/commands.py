from cyclopts import App, Parameter

from taskbus.cli import importing, keys, serve, sinks

app = App(
    name="taskbus",
    help="Hands tasks to people, by push and by pull.",
    default_parameter=Parameter(negative=()),
)
app.command(serve.serve)
app.command(keys.app)
app.command(sinks.app)
app.command(importing.app)
