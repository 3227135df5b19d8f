"""The targets that read files. Each makes one bad file, and uses what is read of it."""

import functools
import io
import json

import h5py
import meshio
import numpy as np
import trimesh
import yaml

from contactsim import Simulation
from contactsim.cli.plot import plot_recording
from contactsim.cli.solve import solve_file
from contactsim.fit.experiments import Reader
from contactsim.fit.trials import Trial
from contactsim.grasps.ranking import checked_poses
from contactsim.runtime.recording.series import read_bag
from contactsim.scene.load import load_scene
from contactsim.scene.meshes.grids import box_mesh
from contactsim.sweep.grid import plain_axes, read_axes
from contactsim.sweep.keys import with_values
from contactsim.sweep.output import open_journal
from reference.fclib_problems import write_fclib
from reference.fuzzing import mutators
from reference.scenes import DATA

SCENE = DATA / "scene_v1.yaml"
_URDFS = [*sorted(DATA.glob("*.urdf")), DATA / "every_tag.urdf", DATA / "every_tag.urdf"]
_PROBLEMS = ["heavy_stack", "pinch", "tumbling_cubes", "soft_pinch_6", "pneunet"]
methods = ["newton"]  # the long run has all, which take minutes to compile


def use(sim):
    """Step it, and take every kind of reading."""
    sim.step(3)
    assert all(np.isfinite(body.position).all() for body in sim.bodies.values())
    for name in (*sim.robots, *sim.bodies, *sim.soft_bodies):
        sim.contact_wrench(name)
    for body in sim.soft_bodies.values():
        _ = body.quaternion, body.peak_stress, body.peak_strain, body.peak_contact_pressure
    for sensor in sim.sensors.values():
        _ = sensor.force, getattr(sensor, "pressure", None)
    _ = sim.stats, sim.contacts.pairs


@functools.cache
def good_scene():
    """With its files' full paths."""
    scene = yaml.safe_load(SCENE.read_text("utf-8"))
    scene["robots"]["arm"]["urdf"] = str(DATA / scene["robots"]["arm"]["urdf"])
    return scene


def _written(path, data):
    path.write_bytes(data)
    return path


def scene_values(rng, folder):
    use(Simulation(mutators.tree(rng, good_scene())))


def scene_text(rng, folder):
    (folder / "every_tag.urdf").symlink_to(DATA / "every_tag.urdf")
    use(Simulation(_written(folder / "a.yaml", mutators.content(rng, SCENE.read_bytes()))))


def urdf(rng, folder):
    (folder / "brick_mm.stl").symlink_to(DATA / "brick_mm.stl")
    mutate = rng.choice([mutators.markup] * 4 + [mutators.content])
    path = _written(folder / "a.urdf", mutate(rng, rng.choice(_URDFS).read_bytes()))
    robot = {"urdf": path, "base": rng.choice(["fixed", "free"])}
    use(Simulation({"ground": {}, "robots": {"a": robot}}))


def xacro(rng, folder):
    for source in (DATA.parents[1] / "urdf").iterdir():
        _written(folder / source.name, source.read_bytes())
    path = folder / "pinch_gripper.urdf.xacro"
    changed = rng.choice([path, folder / "parts.xacro"])
    _written(changed, mutators.content(rng, changed.read_bytes()))
    use(Simulation(path))


def surface(rng, folder):
    kind = rng.choice(["stl", "stl_ascii", "obj", "ply", "off", "glb", "dae"])
    options = {"encoding": rng.choice(["ascii", "binary"])} if kind == "ply" else {}
    data = trimesh.creation.box([0.06, 0.04, 0.02]).export(file_type=kind, **options)
    data = data.encode() if isinstance(data, str) else data
    path = _written(folder / f"a.{kind[:3]}", mutators.content(rng, data))
    use(Simulation({"ground": {}, "bodies": {"a": {"mesh": path}}}))


def tetrahedra(rng, folder):
    suffix, kind = rng.choice([("vtk", "vtk"), ("vtu", "vtu"), ("msh", "gmsh22")])
    points, cells = box_mesh((0.1, 0.1, 0.1), 0.1)
    labels = {f"gmsh:{tag}": [np.arange(len(cells)) % 2] for tag in ("physical", "geometrical")}
    mesh, path = meshio.Mesh(points, [("tetra", cells)], cell_data=labels), folder / f"a.{suffix}"
    mesh.write(path, kind, binary=rng.random() < 0.3)
    _written(path, mutators.content(rng, path.read_bytes()))
    body = {"mesh": path, "regions": {"b": {"label": 1}}}
    use(Simulation({"ground": {}, "soft_bodies": {"a": body}}))


@functools.cache
def _problem(name):
    return dict(np.load(DATA / "problems" / f"{name}.npz"))


def _archive(rng, fields, path):
    damaged, file = rng.random() < 0.1, io.BytesIO()
    np.savez(file, **(fields if damaged else mutators.arrays(rng, fields)))
    return _written(path, mutators.content(rng, file.getvalue()) if damaged else file.getvalue())


def saved_problem(rng, folder):
    path = _archive(rng, _problem(rng.choice(_PROBLEMS)), folder / "a.npz")
    solve_file(path, f"{rng.choice(methods)}:max_iterations=3", "cpu")


@functools.cache
def _snapshot():
    """A simulation, and the arrays of its snapshot, after objects have come and gone."""
    sim = Simulation(SCENE)
    sim.remove("ball")
    sim.add_soft_body("new", box=[0.02] * 3, cell_size=0.02, position=[1, 1, 0.01], attach="ground")
    sim.robots["arm"].command(position={"turn": 0.1})
    sim.step()
    sim.save_snapshot("good.npz")
    return sim, dict(np.load("good.npz"))


def snapshot(rng, folder):
    sim, fields = _snapshot()
    if rng.random() < 0.2:
        header = mutators.tree(rng, json.loads(fields["header"].tobytes()))
        text = json.dumps(header, default=repr).encode()
        np.savez(folder / "a.npz", **fields | {"header": np.frombuffer(text, np.uint8)})
    else:
        _archive(rng, fields, folder / "a.npz")
    sim.load_snapshot(folder / "a.npz")
    use(sim)


def fclib(rng, folder):
    path, fields = folder / "a.hdf5", {}
    write_fclib(path, rng.choice(["global", "local"]), rng.choice(["coo", "csc", "csr"]))
    if rng.random() < 0.3:
        _written(path, mutators.content(rng, path.read_bytes()))
    else:
        with h5py.File(path) as file:
            file.visititems(fields.__setitem__)
            fields = {k: v[()] for k, v in fields.items() if isinstance(v, h5py.Dataset)}
        with h5py.File(path, "w") as file:
            for name, array in mutators.arrays(rng, fields).items():
                file[name] = array.astype("S") if array.dtype.kind == "U" else array
    solve_file(path, f"{rng.choice(methods)}:max_iterations=3", "cpu")


def recording(rng, folder):
    data = (DATA / "recording_v1" / "recording_v1_0.mcap").read_bytes()
    path = _written(folder / "a.mcap", mutators.content(rng, data))
    if not read_bag(path) or rng.random() < 0.03:
        plot_recording(path, None, "wrist")


def measurements(rng, folder):
    rows = "".join(f"{5 * k};{0.1 * k:.1f};-2,5;0,00{k}\r\n".replace(".", ",") for k in range(4))
    text = f"Specimen;3\r\nTime;turn.position;base.force.z;ball.position.x\r\nms;deg;N;m\r\n{rows}"
    path = _written(folder / "a.csv", mutators.content(rng, text.encode()))
    Trial(load_scene(SCENE), {}, [_reader().read(path)]).run()


@functools.cache
def _reader():
    return Reader(Simulation(SCENE), {})


def grasp_poses(rng, folder):
    text = b"number,x,y,z (mm),qx,qy,qz,qw\n0,0.1,0,20,0,0,0,1\n1,0,-0.2,3e1,0.6,0,0,0.8\n"
    poses = checked_poses(_written(folder / "a.csv", mutators.content(rng, text)))
    assert np.allclose(np.linalg.norm(poses[:, 3:], axis=1), 1)


def sweep_input(rng, folder):
    if rng.random() < 0.3:
        journal = mutators.content(rng, (DATA / "sweep_v1.journal").read_bytes())
        _written(folder / "a.csv.journal", journal)
        with open_journal(folder / "a.csv"):
            return
    texts = [b"gravity.2=-9:1e1:3,0.5", b"bodies.ball={sphere: 1},{box: [1,2,3]}"]
    texts += [b"script.0.position.arm/turn=1,2", b"robots.arm.joints.turn.spring.rest=0:1:2"]
    axes = plain_axes(read_axes([mutators.content(rng, rng.choice(texts)).decode("latin-1")]))
    with_values(_loaded_scene(), {key: values[0] for key, values in axes.items()})


@functools.cache
def _loaded_scene():
    return Simulation(SCENE).scene


TARGETS = [scene_values, scene_text, urdf, xacro, surface, tetrahedra, saved_problem, fclib]
TARGETS += [snapshot, recording, measurements, grasp_poses, sweep_input]
