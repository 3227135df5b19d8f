"""One suite of physical trials for all methods, and how a method is chosen."""

import numpy as np
import pytest
from pytest import approx

from contactsim import SceneError, Simulation, SimulationError
from contactsim.solvers.methods import METHODS
from contactsim.solvers.saved import load_problem
from contactsim.solvers.stopping import Settings
from reference import piles, scenes
from reference.method_trials import TRIALS
from reference.paper_trials import PENALTIES, pendulum_drift, penetrating_block, shock, sliding_gap

BOUNDS = {
    "flight": 1e-8,
    "weight": 1e-4,
    "sinking": 2e-6,
    "overlap": 2e-6,
    "creep": 1e-7,
    "sliding": 0.2,
    "rolling": 1e-4,
    "bounce": 1e-3,
    "grasp": 1e-6,
    "limit": 1e-9,
    "pendulum": 1e-6,
    "heavy_stack": 1e-5,
    "soft_sag": 1,
}
WEAKNESSES = {
    ("lcp", "sliding"): 8.3,  # an octagon falls short of the cone by 1/cos(22.5°)
    ("lcp", "grasp"): 5e-5,  # at times it picks a solution that pivots about one corner
    ("ccp", "heavy_stack"): 0.2,  # sweeps cannot carry such a load
    ("penalty", "heavy_stack"): 4,  # it falls through itself
    ("penalty", "weight"): 0.1,
    ("penalty", "sinking"): 5e-4,  # a force needs depth
    ("penalty", "overlap"): 5e-4,
}
VARIANTS = [
    "macklin:ncp=minimum",
    "macklin:linear_solver=pcg",
    "macklin:linear_solver=jacobi",
    "macklin:linear_solver=gauss_seidel",
    "macklin:preconditioner=timestep",
    "macklin:warm_start=true",
    "todorov:warm_start=false",
    "lcp:convex=true,directions=16",
    "lcp:stabilise=false,directions=4",
    "ccp:sweep=jacobi",
    "ccp:post_stabilisation=true,omega=0.7,smoothing=0.9",
    "penalty:kp=1e5,kv=100,ki=1e3",
]


@pytest.mark.parametrize("trial", TRIALS)
@pytest.mark.parametrize("method", METHODS)
def test_trial(method, trial):
    if trial == "soft_sag" and not METHODS[method].soft_bodies:
        with pytest.raises(SceneError, match="no soft bodies; use newton or macklin"):
            TRIALS[trial](method)
    else:
        assert TRIALS[trial](method) < WEAKNESSES.get((method, trial), BOUNDS[trial])


def test_lcp_gets_out_of_the_circles_that_rounding_leads_it_into():
    sim = Simulation(scenes.pinch(), method="lcp")
    scenes.lift_until(sim, 0.3, 5)
    assert sim.stats.unconverged_steps == 0


@pytest.mark.parametrize("method", VARIANTS)
def test_variant_bears_a_weight_and_rolls_a_ball(method):
    assert TRIALS["weight"](method) < 0.1
    assert TRIALS["rolling"](method) < 0.1


@pytest.mark.parametrize("method", METHODS)
def test_snapshot_continues_bit_for_bit_and_forces_stay_in_the_cone(method):
    scene = scenes.cube_on_ground(0.5)
    scene["bodies"]["cube"] |= {"velocity": [1, 0.3, -0.5], "angular_velocity": [1, 9, 4]}
    sim, ends = Simulation(scene, method=method), []
    sim.step(60)
    saved = sim.snapshot()
    for _ in range(2):
        sim.restore(saved)
        for _ in range(100):
            sim.step()
            forces = sim.contacts.forces
            assert (np.hypot(*forces[:, :2].T) <= 0.5 * forces[:, 2] + 1e-9).all()
        ends.append(sim.bodies["cube"].position)
    np.testing.assert_equal(*ends)


@pytest.mark.parametrize("seed", range(6))
def test_newton_solves_a_random_pile_from_zero(seed):
    assert piles.solve(piles.random_problem(seed)).converged


def test_macklin_does_not_diverge_on_the_tomato():
    problem = load_problem(scenes.DATA / "problems" / "tomato.npz")
    method = METHODS["macklin"]
    report = method.cpu_solver(problem, Settings(1e-5, 1e-5, 20), method.options()).solve()
    assert report.residual < 0.01


def test_todorov_stops_a_column_in_one_step():
    speed, iterations = shock()
    assert speed < 1e-6 and iterations <= 2


def test_lcp_drifts_unless_it_is_stabilised():
    loose, held = (max(pendulum_drift(f"lcp:stabilise={on}", 300)) for on in (False, True))
    assert held < 1e-4 and loose > 20 * held


@pytest.mark.parametrize("method", ["ccp", "lcp:convex=true"])
def test_convex_method_slides_across_a_gap(method):
    assert sliding_gap(method, 0.3, 0.005) == approx(1, abs=0.01)


def test_penalty_rests_at_the_depth_of_its_gains_where_the_deepest_point_rocks():
    bottom, deepest = (penetrating_block(method, 5000)[-1] for method in PENALTIES.values())
    assert bottom[0] == approx(10 * 9.81 / (5000 + 100 / (1 - 0.85)), rel=0.02)
    assert bottom[1] < 1e-3 * deepest[1]


def test_options_come_from_the_scene_and_then_from_the_argument():
    solver = {"method": "lcp", "ccp": {"omega": 0.5, "smoothing": 0.8}}
    scene = scenes.cube_on_ground(0.5) | {"solver": solver}
    assert Simulation(scene).scene.solver.iteration_limit == 20_000
    chosen = Simulation(scene, method=" ccp: omega = 0.7, max_iterations=3,").scene.solver
    assert (chosen.options.omega, chosen.options.smoothing) == approx((0.7, 0.8))
    assert chosen.iteration_limit == 3


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("pgs", "unknown method 'pgs'; choose from: newton, macklin"),
        ("ccp:omgea=1", "unknown key 'omgea'; choose from: sweep, omega"),
        ("ccp:omega", "expected key=value"),
        ("ccp:omega=3", "less than or equal to 2"),
        ("ccp:omega=nan", "ccp.omega"),
        ("lcp:directions=2.5", "valid integer"),
        ("macklin:ncp=fb", "fischer_burmeister"),
    ],
)
def test_mistakes_are_named(method, message):
    with pytest.raises(SceneError, match=message):
        Simulation(scenes.cube_on_ground(0.5), method=method)


def test_soft_body_is_refused_later_too_and_nothing_changes():
    sim = Simulation(scenes.cube_on_ground(0.5), method="ccp")
    with pytest.raises(SceneError, match="no soft bodies"):
        sim.add_soft_body("jelly", box=[0.1] * 3, cell_size=0.1, position=[1, 0, 1])
    sim.step()
    assert not sim.soft_bodies


def test_dense_method_says_when_a_scene_is_too_large():
    def row(count, **shape):
        bodies = {f"b{i}": shape | {"position": [2 * i, 0, 0.5]} for i in range(count)}
        return {"ground": {}, "bodies": bodies}

    with pytest.raises(SceneError, match="at most 400 bodies"):
        Simulation(row(401, sphere=0.5), method="todorov")
    with pytest.raises(SceneError, match="404 constraints"):
        Simulation(row(101, box=[1, 1, 1]), method="todorov")
    sim = Simulation(row(101, box=[1, 1, 0.99]), method="todorov")
    with pytest.raises(SimulationError, match="404 constraints"):
        sim.step(100)
