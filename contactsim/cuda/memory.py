"""Copies of the host's arrays in the device's memory, which CuPy owns."""

from collections.abc import Iterable

import cupy
import numpy as np

from contactsim.numerics.compiler import Array

_ALIGNMENT = 16  # bytes


class Mirror:
    """In one allocation. Views of one array stay so, and what `beside` has is not copied again."""

    _spans: dict[int, slice]

    def __init__(self, arrays: Iterable[Array], beside: "Mirror | None" = None) -> None:
        self._beside, owners = beside, {id(owner): owner for owner in map(_owner, arrays)}
        self._owners = [one for key, one in owners.items() if not (beside and key in beside._spans)]
        self._spans, end = {}, 0
        for owner in self._owners:
            self._spans[id(owner)] = slice(end, end + owner.nbytes)
            end += owner.nbytes + -owner.nbytes % _ALIGNMENT
        self._device = cupy.empty(end + _ALIGNMENT, np.uint8)
        self.upload()

    def address_of(self, array: Array) -> int:
        """Where one of the host's arrays is, on the device."""
        owner = _owner(array)
        if self._beside and id(owner) not in self._spans:
            return self._beside.address_of(array)
        start = self._device.data.ptr + self._spans[id(owner)].start
        return start + array.ctypes.data - owner.ctypes.data

    def upload(self, arrays: Iterable[Array] | None = None) -> None:
        """By default all of them, in one copy."""
        if arrays is None:
            whole = np.zeros(len(self._device), np.uint8)
            for owner in self._owners:
                whole[self._spans[id(owner)]] = _bytes(owner)
            self._device.set(whole)
        for owner in _filled(() if arrays is None else arrays):
            self._device[self._spans[id(owner)]].set(_bytes(owner))

    def download(self, arrays: Iterable[Array] | None = None) -> None:
        """By default all of them."""
        for owner in _filled(self._owners if arrays is None else arrays):
            self._device[self._spans[id(owner)]].get(out=_bytes(owner))


def _owner(array: Array) -> Array:
    return array.base if isinstance(array.base, np.ndarray) else array


def _filled(arrays: Iterable[Array]) -> Iterable[Array]:
    return (_owner(array) for array in arrays if array.size)


def _bytes(owner: Array) -> Array:
    return owner.ravel("K").view(np.uint8)
