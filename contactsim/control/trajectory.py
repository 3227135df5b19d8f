"""Time laws for smooth motion."""


def minimum_jerk(progress: float) -> float:
    """Rises from 0 to 1 as `progress` does, with no speed or acceleration at either end."""
    s = min(max(progress, 0.0), 1.0)
    return s**3 * (10 - 15 * s + 6 * s * s)
