version: 1
robot: arm
deadman_button: 4
close_button: 0
open_button: 1
dead_zone: 0.1
axes:
  y: {axis: 0, speed: 0.15}
  yaw: {axis: 3, speed: -0.8}
