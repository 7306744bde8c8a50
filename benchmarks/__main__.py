"""Run the named benchmarks, or all of them, on one thread. Each prints Markdown tables."""

import argparse
import os
from importlib import import_module
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

available = sorted(
    path.stem
    for path in Path(__file__).parent.glob("*.py")
    if "\ndef run_benchmark(" in path.read_text(encoding="utf-8")
)
parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(available))
names = parser.parse_args().names or available
if unknown := set(names) - set(available):
    parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(available)}")
for name in names:
    import_module(f"benchmarks.{name}").run_benchmark()
