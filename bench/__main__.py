import argparse
import importlib
import pkgutil
import sys
import time
from types import ModuleType

from bench import measures
from bench.figures import BenchError, hardware


def _title(measure: ModuleType) -> str:
    return str(measure.__doc__).splitlines()[0]


def main() -> int:
    known = {
        module.name: importlib.import_module(f"{measures.__name__}.{module.name}")
        for module in pkgutil.iter_modules(measures.__path__)
    }
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        epilog="measures:\n" + "\n".join(f"  {name:12}{_title(measure)}" for name, measure in known.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="the measures to run (default: all)")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that the measures work")
    for measure in known.values():
        if hasattr(measure, "add_options"):
            measure.add_options(parser)
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no measure {', '.join(unknown)}; choose from {', '.join(known)}")

    print(hardware())
    if options.quick:
        print("Quick sizes: these figures are not for publishing.")
    failed = False
    for name in options.names or known:
        print(f"\n## {name}: {_title(known[name])}\n", flush=True)
        started = time.monotonic()
        try:
            known[name].run(options)
        except BenchError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            failed = True
        print(f"\n(took {time.monotonic() - started:.0f} s)", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
