"""contactsim beside tuned MuJoCo, in one run: `make bench`."""

import os
import sys
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "test"))  # for the reference scenes
