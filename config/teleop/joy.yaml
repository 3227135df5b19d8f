# A gamepad of the Xbox kind, as the joy package numbers it. Speeds are in m/s and rad/s, in world
# axes, at full deflection; a negative one reverses the axis.
deadman_button: 4  # left bumper: nothing moves unless it is held
close_button: 0    # A
open_button: 1     # B
dead_zone: 0.1
# robot: arm       # by default, the first that has a tool or a gripper
axes:
  x: {axis: 1, speed: 0.15}      # left stick
  y: {axis: 0, speed: 0.15}
  z: {axis: 4, speed: 0.15}      # right stick
  yaw: {axis: 3, speed: 0.8}
  roll: {axis: 6, speed: 0.5}    # cross
  pitch: {axis: 7, speed: 0.5}
