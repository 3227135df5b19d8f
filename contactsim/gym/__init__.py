"""Gymnasium environments. Importing this registers them, for `make` and for `make_vec`."""

import gymnasium

for _task in ("SoftGrasp", "Drawer"):
    gymnasium.register(
        f"contactsim/{_task}-v0",
        entry_point="contactsim.gym.environments:Environment",
        vector_entry_point="contactsim.gym.environments:VectorEnvironment",
        kwargs={"task": _task},
    )
