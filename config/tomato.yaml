# An arm, a soft tomato on the ground in front of it, and a spring scale to its left.
timestep: 0.008
ground: {friction: 0.6}

robots:
  arm:
    urdf: ../urdf/arm.urdf.xacro
    joints:
      shoulder_lift: {position: 0.3}
      elbow: {position: 1.6}
      wrist_pitch: {position: 1.2416}
      gripper: {position: 0.045}
  scale:
    urdf: ../urdf/scale.urdf.xacro
    position: [0.4, 0.3, 0]
    friction: 0.6
    joints:
      # The spring is wound to carry the empty platter.
      platter: {passive: true, spring: {stiffness: 500, damping: 20, rest: -0.002943}}

soft_bodies:
  tomato:
    sphere: 0.03
    cell_size: 0.01
    position: [0.5, 0, 0.03]
    friction: 0.75
    material: neo_hookean
    young: 1e5
    poisson: 0.45
    density: 1000
    damping: 0.01

sensors:
  wrist: {force_torque: arm/wrist_joint}
