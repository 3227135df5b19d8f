"""`python -m benchmarks.papers [METHOD...]` prints the tables of docs/papers.md, and draws."""

import importlib
import sys

if __name__ == "__main__":
    for method in sys.argv[1:] or ("macklin", "todorov", "lcp", "ccp", "penalty"):
        importlib.import_module(f"benchmarks.papers.{method}").main()
