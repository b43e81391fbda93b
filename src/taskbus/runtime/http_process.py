"""The entry point of each process that answers HTTP."""

import gc
import logging
import multiprocessing
import os
import threading

from taskbus.api import docs, pages
from taskbus.api.app import Application
from taskbus.api.routes import SECTIONS
from taskbus.runtime.logs import configure_logging
from taskbus.runtime.wiring import Wiring

ROUTES = [*docs.ROUTES, *pages.ROUTES, *(route for section in SECTIONS.values() for route in section)]


def _exit_with_parent() -> None:
    """An orphan would keep the port, and take requests away from the next start."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def load_application(wiring: Wiring) -> Application:
    configure_logging(wiring.log_level)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    application = Application(wiring.backends(), ROUTES)
    logging.getLogger(__name__).info("Started a process that answers HTTP")
    # Modules live forever; leaving them out of collections keeps pauses short.
    gc.freeze()
    return application
