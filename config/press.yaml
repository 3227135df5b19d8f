# The arm, with its fingers closed, just above a soft block. examples/admittance.py presses on it.
timestep: 0.004
ground: {friction: 0.6}

robots:
  arm:
    urdf: ../urdf/arm.urdf.xacro
    joints:
      shoulder_lift: {position: 0.77}
      elbow: {position: 1.5}
      wrist_pitch: {position: 0.8716}

soft_bodies:
  block: {box: [0.09, 0.09, 0.045], cell_size: 0.015, position: [0.546, 0, 0.0225], young: 1e5, damping: 0.01}

sensors:
  wrist: {force_torque: arm/wrist_joint, tare: true, noise: [0.02, 0.001], low_pass: 50}
