"""Lanes, small vectors and block-sparse linear algebra. Nothing here knows any physics."""
