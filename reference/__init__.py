"""Reference scenes, audits and closed forms, which the tests and the benchmarks share."""
