"""Whatever is wrong with it, input gives a result or one of our errors. `make fuzz` tries more."""

import random

import numpy as np
import pytest
import scipy.sparse
import trimesh
from pytest import approx

from contactsim import SceneError, Simulation
from contactsim.runtime.recording.series import read_bag
from contactsim.scene.meshes.reading import read_triangles
from contactsim.solvers.matrices import contact_problem
from contactsim.solvers.validation import check_problem
from contactsim.sweep.output import open_journal
from reference.fuzzing import calls, files, mutators
from reference.fuzzing.cases import run_case
from reference.scenes import DATA
from reference.urdfs import joint, link, load, write

BRICK = trimesh.creation.box([0.06, 0.04, 0.02])
FORMS = {
    "binary.stl": {"file_type": "stl"},
    "text.stl": {"file_type": "stl_ascii"},
    "binary.ply": {"encoding": "binary"},
    "text.ply": {"encoding": "ascii"},
    "a.off": {},
    "a.glb": {},
    "a.dae": {},
}


@pytest.mark.parametrize("target", [*files.TARGETS, *calls.TARGETS], ids=lambda t: t.__name__)
def test_mutants_are_used_or_refused(target):
    assert "refused" in [run_case(target, seed) for seed in range(12)]


def test_huge_numbers_wrong_kinds_and_unknown_users_give_no_traceback():
    sim = Simulation(files.SCENE)
    sim.robots["arm"].command(max_effort={"turn": 10**400})
    with pytest.raises(SceneError, match="cannot write ~nobody_has_this_name"):
        sim.save_snapshot("~nobody_has_this_name/a.npz")
    assert run_case(calls.batch, 50053) == run_case(calls.batch, 50149) == "refused"


def test_node_takes_or_refuses_mutants_and_reads_the_stored_mapping():
    pytest.importorskip("rclpy")
    from contactsim.ros.joystick import Mapping
    from contactsim.scene.documents import read_file
    from reference.fuzzing import messages

    assert Mapping(**read_file(messages.MAPPING)).axes["yaw"].speed == -0.8
    with messages.ros():
        outcomes = [run_case(target, seed) for target in messages.TARGETS for seed in range(6)]
        long_name, runaway = 50094, 50374
        outcomes += [run_case(messages.messages, seed) for seed in (long_name, runaway)]
        _, press = messages._standing_node()._inputs._inboxes["objects/pad/half/pressure"]
        with pytest.raises(SceneError, match="far more than the material"):
            press(messages.Float64(data=1e9))
    assert set(outcomes) == {"result", "refused"}


def test_stored_scene_opens():
    sim = Simulation(files.SCENE)
    sim.step(3)
    assert sim.sensors["skin"].force[2] == approx(-0.5 * 9.81, rel=1e-3)


@pytest.mark.parametrize("name", FORMS)
def test_mesh_that_is_cut_short_is_never_taken_for_a_smaller_one(tmp_path, name):
    BRICK.export(path := tmp_path / name, **FORMS[name])
    assert np.ptp(read_triangles(path, (1, 1, 1)), axis=(0, 1)) == approx(BRICK.extents)
    (cut := tmp_path / f"cut_{name}").write_bytes(path.read_bytes()[:-30])
    reason = "" if name in ("binary.ply", "a.glb", "a.dae") else "cut short"
    with pytest.raises(SceneError, match=f"cannot be read as a mesh: .*{reason}"):
        read_triangles(cut, (1, 1, 1))


def test_mesh_in_another_encoding(tmp_path):
    ply = BRICK.export(file_type="ply").replace(b"comment", b"\ncomment W\xfcrfel")
    (tmp_path / "a.ply").write_bytes(ply)
    assert read_triangles(tmp_path / "a.ply", (1, 1, 1)) == approx(BRICK.triangles)
    (tmp_path / "a.obj").write_text(BRICK.export(file_type="obj"), "utf-16")
    with pytest.raises(SceneError, match="save it as UTF-8"):
        read_triangles(tmp_path / "a.obj", (1, 1, 1))


def test_damaged_recording_never_gives_other_numbers(tmp_path):
    (source,) = (DATA / "recording_v1").glob("*.mcap")
    true, rng = read_bag(source)["wrist.force.z"].values, random.Random(0)
    for _ in range(10):
        (tmp_path / "a.mcap").write_bytes(mutators.content(rng, source.read_bytes()))
        try:
            found = read_bag(tmp_path)["wrist.force.z"].values
        except KeyError:  # nothing of it could be read
            continue
        assert np.array_equal(found, true[: len(found)])


@pytest.mark.parametrize("ending", [b"", b"\r\n\r\n"])
def test_journal_as_an_editor_saves_it(tmp_path, ending):
    saved = (DATA / "sweep_v1.journal").read_bytes().strip() + ending
    (tmp_path / "a.csv.journal").write_bytes(saved)
    for count in (1, 2):
        with open_journal(tmp_path / "a.csv") as journal:
            assert (len(journal.finished), len(journal.tables)) == (2, count)
            journal.add_table("new")


def test_large_inertias_are_symmetric_enough(tmp_path):
    turned = BRICK.copy().apply_transform(trimesh.transformations.euler_matrix(1, 2, 3))
    turned.export(tmp_path / "a.off")
    sim = Simulation({"bodies": {"a": {"mesh": tmp_path / "a.off", "scale": 1e4}}})
    assert sim.bodies["a"].mass == approx(600 * 400 * 200 * 1000, rel=1e-5)
    lopsided = link("a", inertia=(1e9, 2e9, -3e9)).replace('xz="0"', 'xz="7e8"')
    assert load(write(tmp_path, lopsided.replace('xy="0"', 'xy="3e8"')))[1].links == ["a"]


def test_region_may_be_a_sheet():
    region = {"box": [1, 1e-30, 1], "position": [0, 0.5, 0]}
    with pytest.raises(SceneError, match="it has no tetrahedra"):
        Simulation({"soft_bodies": {"a": {"box": [0.1] * 3, "regions": {"r": region}}}})


def test_tiny_axis_and_flattened_mesh(tmp_path):
    sheet = f'<mesh filename="{DATA}/brick_mm.stl" scale="0.001 0 0.001"/>'
    hinge = joint("j", "revolute", "a", "b", axis="0 1e-200 0")
    _, robot = load(write(tmp_path, link("a"), link("b", shape=sheet), hinge))
    assert robot.jacobian("b", ["j"])[3:, 0] == approx([0, 1, 0])


def test_contact_that_moves_nothing_still_has_a_block():
    rows = np.vstack([np.zeros((3, 3)), np.arange(9).reshape(3, 3), np.zeros((3, 3))])
    mass, jacobian = scipy.sparse.identity(3), scipy.sparse.csr_array(rows)
    problem = contact_problem(mass, np.zeros(3), jacobian, np.zeros(9), np.ones(3))
    check_problem(problem)
    assert np.hstack(problem.transpose.value) == approx(rows.T)
    problem.jacobian.start[3] = problem.transpose.start[1] = 2
    with pytest.raises(ValueError, match=r"jacobian\.start"):
        check_problem(problem)


@pytest.mark.parametrize(
    ("target", "seeds"), [(files.snapshot, [54, *range(140, 150)]), (files.xacro, [677])]
)
def test_huge_counts_and_inertias_are_used_or_refused(target, seeds):
    assert {run_case(target, seed) for seed in seeds} <= {"result", "refused"}
