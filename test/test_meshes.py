"""Meshes as they come: hollow, holed, cracked or inside out."""

import numpy as np
import pytest
import trimesh
from pytest import approx

from contactsim import SceneError, Simulation
from contactsim.scene.meshes.mass import solid_bulk
from contactsim.scene.meshes.reading import read_pieces
from contactsim.scene.meshes.surface import make_surface
from reference.scenes import G
from reference.urdfs import link, load, write

RING, WIRE = 0.04, 0.012
TORUS = np.array(trimesh.creation.torus(RING, WIRE, 96, 48).triangles)
TRAY = [([0.1, 0.1, 0.005], [0, 0, 0.0025])] + [
    ([*np.roll([0.005, 0.1], turn), 0.04], [*np.roll([side, 0], turn), 0.02])
    for turn in (0, 1)
    for side in (-0.0475, 0.0475)
]


def save(folder, triangles, name="mesh.stl"):
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles), process=False).export(folder / name)
    return folder / name


def boxes(parts):
    return np.vstack([trimesh.creation.box(sides).triangles + at for sides, at in parts])


def spoiled(triangles, fault):
    random = np.random.default_rng(0)
    chosen = random.random(len(triangles))
    return {
        "sound": triangles,
        "holed": triangles[chosen > 0.01],
        "flipped": np.where(chosen[:, None, None] < 0.3, triangles[:, ::-1], triangles),
        "inside out": triangles[:, ::-1],
        "cracked": triangles + 1e-6 * (triangles.mean(axis=1, keepdims=True) > 0.01),
    }[fault]


FAULTS = ["sound", "holed", "flipped", "inside out", "cracked"]


@pytest.mark.parametrize("fault", FAULTS)
def test_pieces_follow_a_torus_to_a_millimetre(tmp_path, fault):
    pieces = read_pieces(save(tmp_path, spoiled(TORUS, fault)), (1, 1, 1), 600)
    hulls = [trimesh.convex.convex_hull(piece) for piece in pieces]
    points = np.vstack([trimesh.sample.sample_surface(hull, 2000, seed=0)[0] for hull in hulls])
    standing_out = np.hypot(np.hypot(*points.T[:2]) - RING, points[:, 2]) - WIRE
    assert standing_out.max() < 1.1e-3 and len(pieces) < 40
    corners = TORUS[::7, 0]
    above = [
        (corners @ h.face_normals.T - (h.face_normals * h.triangles[:, 0]).sum(1)).max(1)
        for h in hulls
    ]
    assert np.min(above, axis=0).max() < 2e-4  # nothing is lost


@pytest.mark.parametrize("fault", FAULTS)
def test_mass_properties_are_a_toruss(fault):
    volume, centre, gyration = solid_bulk(
        make_surface(spoiled(TORUS, fault) + np.array([1, 2, 3])).closed
    )
    assert volume == approx(2 * np.pi**2 * RING * WIRE**2, rel=5e-3)
    assert centre == approx([1, 2, 3], abs=1e-5)
    across, about = RING**2 / 2 + 5 / 8 * WIRE**2, RING**2 + 0.75 * WIRE**2
    assert gyration == approx(np.diag([across, across, about]), abs=5e-3 * across)


def test_ball_falls_through_a_ring_only_if_it_fits(tmp_path):
    ring = {"mesh": save(tmp_path, TORUS), "fixed": True}
    for radius, passes in ((RING - WIRE - 0.0012, True), (RING - WIRE + 0.002, False)):
        sim = Simulation(
            {"bodies": {"ring": ring, "ball": {"sphere": radius, "position": [0, 0, 0.04]}}}
        )
        sim.step(500)
        assert (sim.bodies["ball"].position[2] < -0.1) == passes


@pytest.mark.parametrize("form", ["mesh", "shapes", "link"])
def test_cube_slides_across_a_tray_and_rests_at_its_wall(tmp_path, form):
    cube = {
        "box": [0.02] * 3,
        "position": [-0.03, 0, 0.015],
        "velocity": [0.5, 0, 0],
        "friction": 0.1,
    }
    scene, mesh = {"ground": {}, "bodies": {"cube": cube}}, save(tmp_path, boxes(TRAY))
    if form == "link":
        urdf = write(tmp_path, link("tray", shape='<mesh filename="mesh.stl" scale="-1 1 1"/>'))
        sim, _ = load(urdf, scene, base="free")
    else:
        shapes = [{"box": sides, "position": at} for sides, at in TRAY]
        scene["bodies"]["tray"] = {form: mesh if form == "mesh" else shapes, "mass": 1}
        sim = Simulation(scene)
    sim.step(500)
    assert sim.bodies["cube"].position == approx([0.035, 0, 0.015], abs=1e-3)
    assert sim.bodies["cube"].position[2] == approx(0.015, abs=1e-6)
    assert sim.contact_wrench("ground").force[2] == approx(-1.008 * G)


@pytest.mark.parametrize("thing", ["bodies", "soft_bodies"])
def test_bowl_of_no_thickness_holds_a_ball(tmp_path, thing):
    sphere = trimesh.creation.icosphere(3, 0.06).triangles
    bowl = {"mesh": save(tmp_path, sphere[sphere[:, :, 2].max(axis=1) < -0.03]), "fixed": True}
    scene = {"timestep": 0.005, "bodies": {"bowl": bowl}, "soft_bodies": {}}
    scene[thing]["ball"] = {"sphere": 0.02, "position": [0, 0, -0.03]}
    sim = Simulation(scene)
    sim.step(200)
    ball = getattr(sim, thing)["ball"]
    assert ball.position[2] == approx(-0.04, abs=1.5e-3)
    assert sim.contact_wrench("ball").force[2] == approx(ball.mass * G, rel=0.05)


def test_shapes_add_up_to_one_bodys_inertia():
    head = {"box": [0.1, 0.04, 0.04], "position": [0, 0, 0.2], "density": 8000}
    handle = {"cylinder": [0.01, 0.3], "rpy": [np.pi, 0, 0]}
    sim = Simulation(
        {"gravity": [0, 0, 0], "bodies": {"hammer": {"shapes": [head, handle], "density": 700}}}
    )
    steel, wood = 8000 * 0.1 * 0.04**2, 700 * np.pi * 0.01**2 * 0.3
    inertia = steel * 0.04**2 / 6 + wood * (3e-4 + 0.09) / 12 + steel * wood / (steel + wood) * 0.04
    sim.apply_wrench("hammer", torque=[1, 0, 0])
    sim.step()
    assert sim.bodies["hammer"].mass == approx(steel + wood)
    assert sim.bodies["hammer"].angular_velocity == approx([1e-3 / inertia, 0, 0])


def test_filled_surface_keeps_its_volume_and_rests(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    ring = {"mesh": save(tmp_path, 1e3 * spoiled(TORUS, "holed"), "Ring é.STL"), "scale": 1e-3}
    ring |= {"cell_size": 0.01, "position": [0, 0, WIRE]}
    sim = Simulation({"timestep": 0.01, "ground": {}, "soft_bodies": {"ring": ring}})
    body = sim.soft_bodies["ring"]
    assert body.volume == approx(2 * np.pi**2 * RING * WIRE**2, rel=0.03)
    sim.step(50)
    assert sim.contact_wrench("ring").force[2] == approx(body.mass * G, rel=0.01)
    assert capfd.readouterr().out == "" and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("cell_size", [0.02, 0.008])
def test_surface_is_filled_to_its_cell_size(tmp_path, cell_size):
    block = {"mesh": save(tmp_path, boxes([([0.08, 0.06, 0.04], 0)])), "cell_size": cell_size}
    body = Simulation({"soft_bodies": {"block": block}}).soft_bodies["block"]
    edges = np.linalg.norm(np.diff(body.vertices[body.tetrahedra], axis=1), axis=2)
    assert np.median(edges) == approx(1.2 * cell_size, rel=0.3)  # it varies from run to run
    assert body.volume == approx(0.08 * 0.06 * 0.04, rel=2e-3)


@pytest.mark.parametrize(
    ("suffix", "resave"),
    [
        ("obj", lambda text: text[text.index("v ") :].encode("utf-8-sig")),
        ("obj", lambda text: text.replace(" ", "\t").replace("\n", "\r\n  ").encode()),
        ("obj", lambda text: f"# pièce\nmtllib gone.mtl\n{text}".encode("cp1252")),
        ("stl_ascii", lambda text: text.replace("solid", "solid pièce", 1).encode("cp1252")),
    ],
)
def test_text_mesh_as_people_save_it(tmp_path, suffix, resave):
    path = tmp_path / f"brick.{suffix[:3].upper()}"
    path.write_bytes(resave(trimesh.creation.box([0.06, 0.04, 0.02]).export(file_type=suffix)))
    assert Simulation({"bodies": {"brick": {"mesh": path}}}).bodies["brick"].mass == approx(0.048)


def test_open_surface_cannot_be_filled(tmp_path):
    with pytest.raises(SceneError, match="needs a closed surface"):
        Simulation({"soft_bodies": {"cup": {"mesh": save(tmp_path, boxes(TRAY[:1])[4:])}}})
