"""`newton` on seeded random piles, from zero: `python -m benchmarks.random_problems [COUNT]`."""

import sys

import numpy as np

from reference import piles

if __name__ == "__main__":
    count, solves = int(sys.argv[1]) if sys.argv[1:] else 1000, []
    for seed in range(count):
        problem = piles.random_problem(seed)
        report, contacts = piles.solve(problem), problem.used[0]
        solves.append((report.converged, report.iterations, contacts))
        if not report.converged:
            friction = problem.laws.friction[0]
            print(f"seed {seed}: {report.residual:.1e} m/s, {contacts} contacts, μ {friction:.2f}")
    converged, iterations, contacts = np.transpose(solves)
    print(f"{converged.sum()} of {count} reached 1e-6 m/s.")
    print(f"Iterations: median {np.median(iterations):g}, 99 % {np.percentile(iterations, 99):g}.")
    print(f"Contacts: {contacts.min()} to {contacts.max()}, median {np.median(contacts):g}.")
    raise SystemExit(int(converged.mean() < 0.995))
