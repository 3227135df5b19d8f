"""Builds what a GPU runs, for an H100 and without one: `compile_ptx.py FOLDER [NAME ...]`.

Each kernel is compiled to PTX and then assembled, and its registers and spills are printed.
"""

import re
import sys
import types
from pathlib import Path

import numba
import numba.cuda.dispatcher
import scenes
from cuda.bindings import nvjitlink
from numba import cuda
from numba.cuda.cudadrv.libs import get_cudalib

from contactsim import Simulation
from contactsim.batch.batch import blueprint_of
from contactsim.cuda import team
from contactsim.solvers.methods import METHODS
from contactsim.solvers.saved import load_problem
from contactsim.solvers.stopping import default_settings
from contactsim.worlds import lane_member
from contactsim.worlds.stepping import world_steps

CAPABILITY = (9, 0)
NAMES = [*(name for name, method in METHODS.items() if method.lanes), "worlds"]


def call_of(name):
    """A function that is launched, and arguments for it."""
    if name == "worlds":
        member = lane_member.make_member(blueprint_of(Simulation(scenes.soft_pinch(384))), 1)
        return world_steps, lane_member.arguments_at([0] * len(member.calls), member)
    method, problem = METHODS[name], load_problem(scenes.DATA / "problems" / "pinch.npz")
    arguments = method.lane_arguments(problem, method.options())
    return method.kernel.function, (*arguments, default_settings(problem))


def assemble(ptx):
    """Returns the assembler's report. The grid's barrier is in CUDA's own library."""
    options = [f"-arch=sm_{CAPABILITY[0]}{CAPABILITY[1]}", "-Xptxas=-v", "-verbose"]
    linker = nvjitlink.create(len(options), options)
    nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx.encode(), len(ptx), "kernel.ptx")
    nvjitlink.add_file(linker, nvjitlink.InputType.LIBRARY, get_cudalib("cudadevrt", static=True))
    nvjitlink.complete(linker)
    log = bytearray(nvjitlink.get_info_log_size(linker))
    nvjitlink.get_info_log(linker, log)
    return log.decode()


def main(folder, names):
    gpu = types.SimpleNamespace(compute_capability=CAPABILITY)
    numba.cuda.dispatcher.get_current_device = lambda: gpu
    print("| Kernel | Registers | Stack, bytes | Spill stores, bytes | Spill loads, bytes |")
    print("| --- " * 5 + "|")
    for name in names:
        function, arguments = call_of(name)
        team.make_portable()
        entry = team.launched(function, numba.typeof(arguments))
        ptx, _ = cuda.compile_ptx(entry, team.SIGNATURE, cc=CAPABILITY)
        (folder / f"{name}.ptx").write_text(ptx)
        (folder / f"{name}.log").write_text(log := assemble(ptx))
        registers = max(map(int, re.findall(r"(?i)used (\d+) registers", log)))
        stack = max(map(int, re.findall(r"(\d+) (?:bytes )?stack", log)))
        spills = (
            sum(map(int, re.findall(rf"(\d+) bytes spill {way}", log))) for way in ("st", "lo")
        )
        print("|", " | ".join(map(str, [name, registers, stack, *spills])), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or NAMES)
