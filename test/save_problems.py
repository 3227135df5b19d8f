"""Run this to save the problems that data/problems lacks, which `make gpu-check` replays."""

from contactsim import Simulation
from contactsim.engine.world import World
from contactsim.solvers.saved import save_problem
from reference import scenes

FOLDER = scenes.DATA / "problems"


def next_problem(sim):
    """The problem of the next step, with its guess, as the solver gets it."""
    view = sim.engine
    world = World(view.tables, view.state, view.owner.worlds.world(0).solving)
    return world.assembled(sim.timestep)


def tumbling_cubes():
    """Cold and far from its answer, with cubes that stick, slide and part: it needs both phases."""
    cubes = {
        f"cube{i}": {
            "box": [0.1] * 3,
            "mass": 4**i,
            "position": [0.01 * i, 0, 0.05 + 0.1 * i],
            "velocity": [(-1) ** i, 0.3, -1],
            "angular_velocity": [3, -5 * i, 4],
        }
        for i in range(2)
    }
    return Simulation({"ground": {"friction": 0.8}, "bodies": cubes})


def grasp(scene, squeeze):
    sim = Simulation(scene)
    scenes.lift_until(sim, 1.7, squeeze)
    scenes.lift_until(sim, 1.7 + sim.timestep, 4)
    return sim


def carried_tomato():
    sim, problems = Simulation("tomato"), []

    def watch(stage):
        if stage == "carry" and sim.engine.steps % 100 == 0:
            problems.append(next_problem(sim))

    scenes.weigh_tomato(sim, watch)
    return problems[1]


def curling_fingers():
    sim = Simulation("pneunet")
    sim.step(200)
    return next_problem(sim)


if __name__ == "__main__":
    coarse = scenes.soft_pinch(384) | {
        "soft_bodies": {"cube": {"box": [0.06] * 3, "cell_size": 0.06}}
    }
    problems = {
        "tumbling_cubes": next_problem(tumbling_cubes()),
        "heavy_stack": next_problem(Simulation(scenes.heavy_stack())),
        "pinch": next_problem(grasp(scenes.pinch(), 5)),
        "soft_pinch_6": next_problem(grasp(coarse, scenes.soft_squeeze)),
        "soft_pinch_3072": next_problem(grasp(scenes.soft_pinch(3072), scenes.soft_squeeze)),
        "tomato": carried_tomato(),
        "pneunet": curling_fingers(),
    }
    FOLDER.mkdir(exist_ok=True)
    for name, problem in problems.items():
        if not (
            path := FOLDER / f"{name}.npz"
        ).exists():  # older formats stay, to test their reading
            save_problem(problem, path)
