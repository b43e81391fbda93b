from cyclopts import App, Parameter

from taskbus.cli import keys, serve, sinks

app = App(
    name="taskbus",
    help="Hands tasks to people, by push and by pull.",
    default_parameter=Parameter(negative=()),
)
app.command(serve.serve)
app.command(keys.app)
app.command(sinks.app)
