"""Small robots for tests."""

from contactsim import Simulation
from reference.scenes import DATA


def load(urdf, scene=None, **options):
    """A simulation of one robot, and the robot. `urdf` is a path, or the name of a test file."""
    path = DATA / f"{urdf}.urdf" if isinstance(urdf, str) else urdf
    sim = Simulation({"robots": {"robot": {"urdf": path, **options}}, **(scene or {})})
    return sim, sim.robots["robot"]


def link(name, mass=1.0, centre="0 0 0", inertia=(0.01, 0.02, 0.025), shape=""):
    moments = 'ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"'.format(*inertia)
    origin = f'<origin xyz="{centre}"/>'
    collision = shape and f"<collision>{origin}<geometry>{shape}</geometry></collision>"
    inertial = f'<inertial>{origin}<mass value="{mass}"/><inertia {moments}/></inertial>'
    return f'<link name="{name}">{inertial}{collision}</link>'


def joint(
    name,
    kind,
    parent,
    child,
    xyz="0 0 0",
    rpy="0 0 0",
    axis="0 1 0",
    limits=(-9, 9),
    more="",
    effort=50,
):
    return f"""<joint name="{name}" type="{kind}">
        <parent link="{parent}"/><child link="{child}"/>
        <origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>
        <limit lower="{limits[0]}" upper="{limits[1]}" effort="{effort}" velocity="100"/>
        {more}</joint>"""


def write(folder, *elements, name="robot.urdf"):
    path = folder / name
    path.write_text(f'<robot name="test">{"".join(elements)}</robot>', encoding="utf-8")
    return path


def double_pendulum(folder, second_axis="0 1 0"):
    return write(
        folder,
        link("base"),
        link("upper", centre="0.15 0 0"),
        link("lower", centre="0.15 0 0"),
        joint("shoulder", "continuous", "base", "upper"),
        joint("elbow", "continuous", "upper", "lower", xyz="0.3 0 0", axis=second_axis),
    )
