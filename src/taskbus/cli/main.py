import sys


def main() -> None:
    # Imported here, because every HTTP process imports this module again as it starts.
    from taskbus.cli.commands import app
    from taskbus.model.errors import SetupError, TaskbusError

    try:
        app()
    except (SetupError, TaskbusError) as error:
        sys.exit(f"taskbus: {error}")
