"""Closed forms that the soft bodies are held against."""

import numpy as np
from scipy.optimize import brentq

from contactsim.fem.materials import dilation, stress


def lame(young, poisson):
    return young / (2 + 2 * poisson), young * poisson / (1 + poisson) / (1 - 2 * poisson)


def energy(material, f, mu, lam):
    if material == "neo_hookean":
        size, swelling = (f**2).sum(), np.linalg.det(f) - 1 - mu / (lam + mu)
        return mu / 2 * size + (lam + mu) / 2 * swelling**2 + mu / 3 * max(1 - size, 0) ** 3
    strains = np.linalg.svd(f, compute_uv=False) * [1, 1, np.sign(np.linalg.det(f))] - 1
    return mu * (strains**2).sum() + lam / 2 * strains.sum() ** 2


def uniaxial(material, stretch, young, poisson):
    """The force over the area at rest, and the share of its volume that a free-sided bar keeps."""
    mu, lam = lame(young, poisson)
    if material == "corotational":
        return young * (stretch - 1), stretch * (1 - poisson * (stretch - 1)) ** 2
    volume = brentq(lambda j: mu + ((lam + mu) * (j - 1) - mu) * stretch, -50, 50)
    return mu * (stretch - volume / stretch**2), volume


def elastic_stress(f, mu, lam, law=0):
    """∂Ψ/∂F as the simulator has it, to hold against `energy`."""
    theta, g = dilation(law, f)
    return stress(law, f, theta, g, mu, lam * theta)
