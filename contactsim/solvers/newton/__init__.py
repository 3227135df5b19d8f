"""The non-smooth Newton method of Macklin et al. (2019), in stiffness form, with exact friction."""
