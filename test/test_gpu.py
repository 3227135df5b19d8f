"""The product on a GPU, against the CPU: a real one if there is one, and else a simulated one.

That runs the same kernels, and stops at any race, stray access or mismatched barrier.
"""

import numpy as np
import pytest

from benchmarks.gpu.probes import PROBES, run_probe
from benchmarks.gpu.problems import compare_solutions, solve
from contactsim import Batch, DeviceError, SceneError, Simulation
from contactsim.cuda.device import library, require_gpu
from contactsim.solvers.saved import load_problem
from reference import piles, scenes
from reference.audit import audit

pytest.importorskip("numba_cuda")
from reference.gpu.device import DeviceArray, SimulatedGpu

try:
    REAL = require_gpu()
except DeviceError:
    REAL = None

needs_real = pytest.mark.skipif(not REAL, reason="no GPU")
needs_simulated = pytest.mark.skipif(REAL is not None, reason="it counts on the simulated GPU")
long = pytest.mark.filterwarnings("error") if REAL else pytest.mark.long

BOB = {"sphere": 0.05, "position": [0.5, 0, 1], "velocity": [0, 3, 0]}
SUNKEN = {"box": [0.1] * 3, "position": [0, 0, 0.0497], "velocity": [0.1, 0, 0]}
ROLLING = {
    "sphere": 0.05,
    "position": [1, 0, 0.05],
    "velocity": [1, 0, 0],
    "rolling_friction": 0.01,
}
RIGID = {
    "ground": {"friction": 0.3},
    "bodies": {"cube": SUNKEN, "bob": BOB, "ball": ROLLING},
    "loops": {"pin": {"point": ["bob", "world"], "anchor": [-0.5, 0, 0]}},
}
SOFT_STACK = {
    "ground": {},
    "soft_bodies": {
        f"block{k}": {
            "box": [0.04] * 3,
            "cell_size": 0.02,
            "position": [0.007 * k, 0, 0.02 + 0.04 * k],
        }
        for k in range(2)
    },
}
BORE = {"mesh": scenes.GRIPPER.parents[1] / "config" / "meshes" / "bore.stl", "scale": 2}
MESHES = {
    "ground": {},
    "bodies": {
        "bore": BORE,
        "ring": BORE | {"scale": 0.3, "position": [0.04, 0, 0.08], "velocity": [0.1, 0, 0]},
        "cube": {"box": [0.01] * 3, "position": [-0.04, 0, 0.085]},
    },
}
PILLOW = {"box": [0.03] * 3, "cell_size": 0.01, "material": "yeoh", "coefficients": [1e5, 2e4]}
ACTUATORS = {
    "timestep": 0.004,
    "bodies": {"tile": {"box": [0.1, 0.1, 0.01], "position": [1, 0, 0.005]}},
    "soft_bodies": {
        "pillow": PILLOW
        | {"relaxation": [{"share": 0.3, "time": 0.01}], "yield_stress": 3e3}
        | {"cavities": {"air": {"box": [0.01] * 3, "pressure": 1e4}}}
        | {
            "attach": {
                "to": "world",
                "box": [1, 1, 1e-3],
                "position": [0, 0, 0.015],
                "break_force": 0.1,
            }
        }
    },
    "tendons": {
        "cord": {
            "path": [
                {"body": "world", "point": [0.1, 0, 0]},
                {"body": "pillow", "point": [0.015, 0, 0]},
            ],
            "tension": 0.3,
        }
    },
    "suction_cups": {
        "cup": {
            "mount": "world",
            "position": [1, 0, 0.01],
            "rpy": [np.pi, 0, 0],
            "radius": 0.01,
            "vacuum": 5e4,
        }
    },
}
THIN = {
    "ground": {},
    "soft_bodies": {
        "cloth": {"sheet": [0.04, 0.04, 0.001], "cell_size": 0.02, "position": [0, 0, 0.0005]},
        "wire": {
            "cable": 0.001,
            "path": [[-0.02, 0, 0.002], [0.02, 0.01, 0.002]],
            "cell_size": 0.01,
        },
    },
}
MIMIC = {  # the coupling's row names one block twice
    "robots": {"hand": {"urdf": scenes.GRIPPER.with_name("spindle.urdf.xacro")}},
    "bodies": {"cube": {"box": [0.024] * 3, "position": [0, 0, 0.02]}},
    "script": [{"duration": 0, "effort": {"hand/gripper": -20}}],
}
SCENES = {
    "mimic": lambda: MIMIC,
    "thin": lambda: THIN,
    "actuators": lambda: ACTUATORS,
    "meshes": lambda: MESHES,
    "rigid": lambda: RIGID,
    "soft_stack": lambda: SOFT_STACK,
    "heavy_stack": scenes.heavy_stack,
    "separate_boxes": lambda: piles.separate_boxes(20),
    "pile": lambda: piles.pile(81),
}
QUICK = (
    "rigid",
    "soft_stack",
    "heavy_stack",
    "drawer",
    "separate_boxes",
    "meshes",
    "actuators",
    "thin",
    "mimic",
)
SLOW = "arch", "beam", "hand_ball", "press", "pneunet", "material_extension", "table_pile", "pile"


@pytest.fixture(autouse=True)
def gpu():
    if REAL:
        yield None
    else:
        with SimulatedGpu(processors=4).installed() as simulated:
            yield simulated


def places(sim):
    """m or rad: of all that moves."""
    things = [*sim.bodies.values(), *sim.soft_bodies.values()]
    joints = [value for robot in sim.robots.values() for value in robot.position.values()]
    return np.concatenate([joints, *(thing.position for thing in things)])


def squeezed(scene, count, device="cuda", **named):
    batch = Batch(scene, count, device, **named)
    batch.robots["hand"].command(effort={"left": 5, "right": 5})
    return batch


@pytest.mark.parametrize("name", PROBES)
def test_launches_barriers_and_loops(name):
    assert run_probe(name)[1]


@long
@pytest.mark.parametrize(
    "path", sorted((scenes.DATA / "problems").glob("*.npz")), ids=lambda p: p.stem
)
def test_saved_problem_is_solved_as_on_the_cpu(path):
    figures, agrees = compare_solutions(*(solve(load_problem(path), on) for on in ("cpu", "cuda")))
    assert agrees, figures


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=long) for name in SLOW)])
def test_scene_moves_as_on_the_cpu(name):
    scene, steps = SCENES[name]() if name in SCENES else name, 40 if REAL else 3
    cpu, gpu = (Simulation(scene, device) for device in ("cpu", "cuda"))
    for sim in (cpu, gpu):
        sim.step(steps)
    assert gpu.stats.unconverged_steps == 0
    np.testing.assert_allclose(places(gpu), places(cpu), rtol=0, atol=1e-4 * gpu.time)


@long
@pytest.mark.parametrize(
    "method", ["macklin:max_iterations=2,linear_iterations=3", "ccp:sweep=jacobi,max_iterations=9"]
)
def test_other_methods_step_as_on_the_cpu(method):
    scene = {"ground": {"friction": 0.3}, "bodies": {"cube": SUNKEN}}
    cpu, gpu = (Simulation(scene, device, method) for device in ("cpu", "cuda"))
    for sim in (cpu, gpu):
        sim.step(3)
    np.testing.assert_allclose(places(gpu), places(cpu), rtol=0, atol=1e-9)


@needs_real
@pytest.mark.parametrize("seed", range(12))
def test_random_scene_obeys_mechanics(seed, tmp_path):
    assert audit(seed, tmp_path, "cuda").faults == []


@pytest.mark.parametrize("count", [1, 3, 70])
def test_each_world_weighs_its_own_mass(count):
    batch, masses = Batch(scenes.cube_on_ground(0.5), count, "cuda"), 1.0 + np.arange(count)
    batch.set_mass("cube", masses)
    batch.step(2)
    np.testing.assert_allclose(batch.contact_wrench("cube").force[:, 2], masses * scenes.G, 1e-3)


def test_worlds_halve_their_steps_and_grow_each_by_itself():
    """One spins, in one the boxes all come to touch, and one is not stepped."""
    boxes = {f"b{k}": {"box": [0.1] * 3, "position": [k, 0, 1]} for k in range(30)}
    ends = []
    for device in ("cpu", "cuda"):
        batch = Batch({"ground": {}, "bodies": boxes}, 3, device)
        batch.step()
        batch.bodies["b0"].place(angular_velocity=[0, 0, 1500], worlds=0)
        if device == "cuda":
            capacity = batch.world(0).engine.owner.worlds.gpu.capacity
        for k in range(30):
            batch.bodies[f"b{k}"].place([0.1 * (k % 6), 0.1 * (k // 6), 0.05], worlds=1)
        batch.step(worlds=[0, 1])
        assert batch.stats.substeps[0] > 2 and batch.stats.converged.all()
        ends.append([places(batch.world(k)) for k in range(3)])
    assert batch.world(0).engine.owner.worlds.gpu.capacity > capacity
    np.testing.assert_allclose(*ends, rtol=0, atol=1e-8)


@pytest.mark.parametrize("across", [3, pytest.param(11, marks=long)])
def test_restored_world_repeats_itself_bit_for_bit(across):
    batch = squeezed(scenes.soft_sphere_pinch(across), 1)
    batch.step(2)
    snapshot, ends = batch.snapshot(), []
    for _ in range(2):
        batch.step(2)
        ends.append(batch.world(0).soft_bodies["ball"].stress.copy())
        batch.restore(snapshot)
    np.testing.assert_array_equal(*ends)


def test_equal_worlds_stay_equal_and_a_reset_one_starts_again():
    batch, forces = squeezed(scenes.soft_sphere_pinch(3), 3), []
    for _ in range(2):
        batch.step(2)
        forces.append(batch.contact_wrench("hand/left_finger").force)
        batch.reset(worlds=[0, 2])
        batch.robots["hand"].command(effort={"left": 5, "right": 5})
    assert np.linalg.norm(forces[0][0]) > 1
    np.testing.assert_array_equal([*forces[0], *forces[1][::2]], [forces[0][0]] * 5)
    assert (forces[1][1] != forces[0][1]).any()


def test_objects_come_and_go():
    sim = Simulation(scenes.cube_on_ground(0.5), "cuda")
    sim.step()
    sim.add_body("lid", box=[0.1, 0.1, 0.02], mass=2, position=[0, 0, 0.11])
    sim.step(2)
    assert sim.contact_wrench("cube", "ground").force[2] == pytest.approx(3 * scenes.G, rel=1e-3)
    sim.remove("lid")
    sim.step(2)
    assert sim.contact_wrench("cube", "ground").force[2] == pytest.approx(scenes.G, rel=1e-3)


def test_stages_are_timed():
    sim = Simulation(scenes.pinch(), "cuda")
    sim.step(2)
    assert all(0 <= seconds < 1 for seconds in sim.stats.times.values())
    assert sim.stats.times["solve"] > 0


def control(batch, to):
    """A policy's turn: it reads, and commands from what it has read."""
    hand, cube = batch.robots["hand"], batch.bodies["cube"]
    grip = to.asarray(np.linspace(4, 8, len(batch))) + 0 * hand.position[:, 0]
    hand.command(
        position={"lift": cube.position[:, 2] + 1e-4}, effort={"left": grip, "right": grip}
    )
    batch.step(2)
    wrenches = batch.sensors["wrist"].force, batch.contact_wrench("hand/left_finger").force
    return hand.position, hand.effort, cube.velocity, *wrenches


WRIST = scenes.pinch() | {"sensors": {"wrist": {"force_torque": "hand/lift"}}}


def test_device_arrays_give_the_cpus_readings():
    on_cpu, on_gpu = (Batch(WRIST, 5, on, device_arrays=True) for on in ("cpu", "cuda"))
    for batch in (on_cpu, on_gpu):
        batch.set_mass("hand/left_finger", np.linspace(0.1, 0.5, 5))
        batch.step()
        batch.world(3).sensors["wrist"].tare()
    for _ in range(2):
        for wanted, got in zip(control(on_cpu, np), control(on_gpu, library()), strict=True):
            assert got.__dlpack_device__()[0] == 2
            np.testing.assert_allclose(got.get(), wanted, rtol=1e-4, atol=1e-5)
    with pytest.raises(SceneError, match="cannot be nan"):
        on_gpu.robots["hand"].command(effort={"left": library().asarray(np.full(5, np.nan))})


@needs_simulated
def test_a_policys_turn_copies_only_the_status_and_launches_one_graph_for_its_steps(gpu):
    batch = Batch(WRIST, 16, "cuda", device_arrays=True)
    control(batch, library())
    copied, graphs = DeviceArray.copied, gpu.graph_launches
    control(batch, library())
    assert DeviceArray.copied - copied < 200 * len(batch)
    assert gpu.graph_launches - graphs == 2  # and one for the sensor


@needs_real
def test_pytorch_commands_and_reads_in_place():
    torch = pytest.importorskip("torch")
    batch = Batch(scenes.pinch(), 8, "cuda", device_arrays=True)
    grip = torch.linspace(4, 8, 8, device="cuda")
    batch.robots["hand"].command(effort={"left": grip, "right": grip})
    batch.step(20)
    force = torch.from_dlpack(batch.contact_wrench("hand/left_finger").force)
    assert force.is_cuda
    assert torch.allclose(force[:, :2].norm(dim=1).float(), grip, rtol=1e-2)
