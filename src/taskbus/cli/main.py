import os
import sys


def main() -> None:
    # Imported here, because every HTTP process imports this module again as it starts.
    from taskbus.cli import exits
    from taskbus.cli.commands import app

    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # As after `| head`. Python would flush again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(exits.PIPE_CLOSED)
    except Exception as error:
        from taskbus.cli.output import inert
        from taskbus.model.errors import SetupError, TaskbusError

        if not isinstance(error, SetupError | TaskbusError):
            raise
        print("taskbus:", "\n".join(map(inert, str(error).split("\n"))), file=sys.stderr)
        sys.exit(exits.BY_ERROR_CODE.get(getattr(error, "code", ""), exits.REFUSED))
