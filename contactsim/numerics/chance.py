"""Seeded random numbers, whose place in their sequence can be kept."""

import zlib

import numpy as np

from contactsim.numerics.memory import Memory, take

_WORD = 2**64


def random_source(seed: int, name: str) -> np.random.Generator:
    """Things that share a seed still get different numbers."""
    return np.random.Generator(np.random.PCG64([seed, zlib.crc32(name.encode())]))


def remember_source(source: np.random.Generator) -> Memory:
    """For one that gives only floats, and so never has half a word left over."""
    state = source.bit_generator.state["state"]
    return {"random": np.array([divmod(state[key], _WORD) for key in ("state", "inc")], np.uint64)}


def recall_source(source: np.random.Generator, memory: Memory) -> None:
    """Go back to what `remember_source` returned."""
    words = take(memory, "random", (2, 2), np.uint64).tolist()
    state, increment = (high * _WORD + low for high, low in words)
    generator = source.bit_generator
    generator.state = {**generator.state, "state": {"state": state, "inc": increment}}
