"""Finds the GPU. It can be imported without CuPy."""

from contactsim.errors import DeviceError


def require_gpu() -> str:
    """The GPU's name, or a `DeviceError` that says what is missing."""
    try:
        import cupy
        import numba_cuda  # noqa: F401
    except ImportError as error:
        raise DeviceError(
            "device 'cuda' needs an NVIDIA GPU, CuPy and numba-cuda (the package's 'cuda' extra), "
            f"but {error.name or error} cannot be imported; use device 'cpu'"
        ) from None
    try:
        return cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    except RuntimeError as error:
        raise DeviceError(
            f"device 'cuda' found no usable GPU ({error}); use device 'cpu'"
        ) from None
