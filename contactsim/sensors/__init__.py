"""What can be measured: contacts, their wrenches, and force-torque sensors."""
