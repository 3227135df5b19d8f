"""contactsim beside tuned MuJoCo, in one run: `make bench`."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
