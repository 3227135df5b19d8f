"""Four iterative solvers of the Schur complement S Δλ = rhs, S = A H⁻¹ Aᵀ + C. None forms S."""

from contactsim.numerics.compiler import Array, compiled, inlined
from contactsim.numerics.lanes import barrier, lane, lanes
from contactsim.numerics.small import ONES, Vec3, dot, load, load_mat, over, store, store_mat, times
from contactsim.numerics.sparse import multiply, row_times
from contactsim.numerics.vectors import clear, inner_product, mix
from contactsim.solvers.macklin.workspace import GAUSS_SEIDEL, PCG, PCR, Choices, Schur
from contactsim.solvers.response import own_coupling, push

_EXACT = 1e-24  # of the first squared residual: past it, a Krylov method only gathers rounding


@compiled
def solve_schur(schur: Schur, rows: int, choices: Choices) -> None:
    """Solve the Schur complement system of so many rows, by the chosen iteration."""
    for i in range(lane(), rows, lanes()):
        store(schur.compliance, i, load(schur.compliance, i) + ONES * choices.regularisation)
        own = own_coupling(schur.matrix, schur.inverse, i)
        store_mat(schur.own, i, own)
        store(schur.diagonal, i, Vec3(own.x.x, own.y.y, own.z.z) + load(schur.compliance, i))
    clear(schur.change[:rows])
    if choices.linear_solver == PCR:
        _conjugate_residuals(schur, rows, choices.linear_iterations)
    elif choices.linear_solver == GAUSS_SEIDEL:
        _gauss_seidel(schur, rows, choices.linear_iterations)
    else:
        _descend(schur, rows, choices.linear_iterations, choices.linear_solver == PCG)


@compiled
def _product(schur: Schur, x: Array, out: Array) -> None:
    """out = S x."""
    force, motion = schur.blocks[0], schur.blocks[1]
    multiply(schur.transpose, x, len(force), force)
    multiply(schur.inverse, force, len(force), motion)
    for i in range(lane(), len(out), lanes()):
        give = times(load(schur.compliance, i), load(x, i))
        store(out, i, row_times(schur.matrix, i, motion) + give)
    barrier()


@compiled
def _precondition(diagonal: Array, x: Array, out: Array) -> None:
    for i in range(lane(), len(out), lanes()):
        store(out, i, over(load(x, i), load(diagonal, i)))
    barrier()


@inlined
def _vectors(schur: Schur, rows: int) -> tuple[Array, Array, Array, Array]:
    for k in range(4):
        clear(schur.vectors[k][:rows])
    vectors = schur.vectors
    return vectors[0][:rows], vectors[1][:rows], vectors[2][:rows], vectors[3][:rows]


@inlined
def _conjugate_residuals(schur: Schur, rows: int, iterations: int) -> None:
    x, residual = schur.change[:rows], schur.residual[:rows]
    z, image_of_z, direction, image = _vectors(schur, rows)
    last = floor = 0.0
    for k in range(iterations):
        _precondition(schur.diagonal, residual, z)
        _product(schur, z, image_of_z)
        energy = inner_product(z, image_of_z)
        if not energy > floor:
            return
        kept, floor = (energy / last, floor) if k > 0 else (0.0, _EXACT * energy)
        mix(1.0, z, kept, direction, direction)
        mix(1.0, image_of_z, kept, image, image)
        _precondition(schur.diagonal, image, z)
        length, last = energy / inner_product(image, z), energy
        mix(1.0, x, length, direction, x)
        mix(1.0, residual, -length, image, residual)


@inlined
def _descend(schur: Schur, rows: int, iterations: int, conjugate: bool) -> None:
    """Conjugate gradients; or else Jacobi's steps, each of the best length, so none diverges."""
    x, residual = schur.change[:rows], schur.residual[:rows]
    z, _, direction, image = _vectors(schur, rows)
    last = floor = 0.0
    for k in range(iterations):
        _precondition(schur.diagonal, residual, z)
        size = inner_product(residual, z)
        floor = floor if k > 0 else _EXACT * size
        mix(1.0, z, size / last if conjugate and k > 0 else 0.0, direction, direction)
        _product(schur, direction, image)
        curvature, last = inner_product(direction, image), size
        if not (size > floor and curvature > 0.0):
            return
        mix(1.0, x, size / curvature, direction, x)
        mix(1.0, residual, -size / curvature, image, residual)


@inlined
def _gauss_seidel(schur: Schur, rows: int, iterations: int) -> None:
    """Row after row, so on the first lane alone."""
    x, motion = schur.change[:rows], schur.blocks[1]
    clear(motion)
    for _ in range(iterations if lane() == 0 else 0):
        for i in range(rows):
            left = load(schur.residual, i) - row_times(schur.matrix, i, motion)
            left -= times(load(schur.compliance, i), load(x, i))
            own, scale = load_mat(schur.own, i), load(schur.diagonal, i)
            first = left.x / scale.x
            second = (left.y - own.y.x * first) / scale.y
            change = Vec3(first, second, (left.z - dot(own.z, Vec3(first, second, 0.0))) / scale.z)
            store(x, i, load(x, i) + change)
            push(schur.matrix, schur.inverse, i, change, motion)
    barrier()
    image = schur.vectors[0][:rows]
    _product(schur, x, image)
    mix(1.0, schur.residual, -1.0, image, schur.residual[:rows])
