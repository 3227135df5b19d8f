"""MuJoCo, Drake and PyBullet, each built from the scene that contactsim is given."""
