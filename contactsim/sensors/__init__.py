"""What can be measured: contacts, their wrenches, and each kind of sensor."""
