"""The non-smooth Newton method of Macklin et al. (2019), as printed."""
