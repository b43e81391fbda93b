"""Inflicts faults on Taskbus under load, then checks its promises. Exits with 1 if one is broken."""

import argparse
import math
import shutil
import signal
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from devtools.faults.bugs import BUGS, planted
from devtools.faults.run import Outcome, Plan, run
from devtools.faults.sites import SITES

_SHOWN_FINDINGS = 5


def _positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/faults", description=__doc__)
    add = parser.add_argument
    add("--faults", type=_positive, default=16, help="shared between the set-ups (%(default)s)")
    add("--operations", type=_positive, default=10_000, help="at least this many, also shared (%(default)s)")
    add("--seed", type=int, default=1)
    add("--setup", choices=SITES, help="one of them, instead of both")
    add("--only", default="", metavar="WORDS", help="only the faults with these words in their name")
    add("--seconds", type=_positive, default=1200, help="the limit for each phase of a run (%(default)s)")
    add("--plant", choices=BUGS, help="run a copy of Taskbus that has this bug")
    return parser.parse_args()


def _show_counts(title: str, counts: Counter[str]) -> None:
    print(f"{title}: {counts.total():,}")
    for name, count in counts.most_common():
        print(f"  {count:>9,}  {name}")


def _show(outcome: Outcome) -> None:
    _show_counts("Faults", outcome.faults)
    _show_counts("Operations", outcome.record.operations)
    _show_counts("Retries", outcome.record.retries)
    _show_counts("Events", outcome.event_counts())
    print(f"Events that the sink got again: {outcome.repeated_deliveries():,}")
    for promise, findings in outcome.findings.items():
        print(f"BROKEN {promise} ({len(findings):,} findings)" if findings else f"ok     {promise}")
        for finding in findings[:_SHOWN_FINDINGS]:
            print(f"         {finding[:600]}")


def main() -> int:
    arguments, is_broken = _arguments(), False
    # As for Ctrl-C, so that no server is left running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sites = [arguments.setup] if arguments.setup else list(SITES)
    shares = [math.ceil(total / len(sites)) for total in (arguments.faults, arguments.operations)]
    for site in sites:
        # /tmp is often held in memory, which a long run would fill.
        folder = Path(tempfile.mkdtemp(prefix="taskbus-faults-", dir="/var/tmp"))
        print(f"== {site}, seed {arguments.seed}. Data and logs stay in {folder} if it fails.")
        plan = Plan(site, arguments.seed, shares[0], shares[1], arguments.seconds, arguments.only)
        with planted(BUGS[arguments.plant]) if arguments.plant else nullcontext():
            outcome = run(plan, folder, partial(print, flush=True))
        _show(outcome)
        if outcome.broken():
            is_broken = True
        else:
            shutil.rmtree(folder)
    return int(is_broken)


if __name__ == "__main__":
    sys.exit(main())
