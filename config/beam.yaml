# The arm holds a flexible beam by friction, and feeds it into a hole that is 3 mm off to one side.
timestep: 0.004
ground: {}

robots:
  arm:
    urdf: ../urdf/arm.urdf.xacro
    joints:
      shoulder_lift: {position: 0.1784}
      elbow: {position: 1.3170}
      wrist_pitch: {position: 1.6462}
      gripper: {position: 0.005}
  beam:
    urdf: ../urdf/beam.urdf.xacro
    base: free
    position: [0.42, 0, 0.45]
    rpy: [0, 3.14159265, 0]
    joints:
      hinge_1: &hinge {passive: true, spring: {stiffness: 250}}
      hinge_2: *hinge
      hinge_3: *hinge
      hinge_4: *hinge
      hinge_5: *hinge
      hinge_6: *hinge
      hinge_7: *hinge
      hinge_8: *hinge
      hinge_9: *hinge
      hinge_10: *hinge
      hinge_11: *hinge
      hinge_12: *hinge
      hinge_13: *hinge
      hinge_14: *hinge
      hinge_15: *hinge

bodies:
  socket:
    fixed: true
    friction: 0.2
    position: [0.423, 0, 0]
    shapes:  # a hole of 12 x 12 mm, with a funnel
      - {box: [0.04, 0.012, 0.1], position: [-0.026, 0, 0.05]}
      - {box: [0.04, 0.012, 0.1], position: [0.026, 0, 0.05]}
      - {box: [0.092, 0.03, 0.1], position: [0, -0.021, 0.05]}
      - {box: [0.092, 0.03, 0.1], position: [0, 0.021, 0.05]}
      - {box: [0.01, 0.012, 0.02], position: [-0.0141, 0, 0.1077], rpy: [0, -0.35, 0]}
      - {box: [0.01, 0.012, 0.02], position: [0.0141, 0, 0.1077], rpy: [0, 0.35, 0]}

sensors:
  wrist: {force_torque: arm/wrist_joint}

script:
  - {duration: 0, effort: {arm/gripper: -60}}
  - {duration: 0.5, position: {arm/shoulder_lift: 0.1760, arm/elbow: 1.4058, arm/wrist_pitch: 1.5599}}
  - {duration: 0.5, position: {arm/shoulder_lift: 0.1800, arm/elbow: 1.4868, arm/wrist_pitch: 1.4748}}
  - {duration: 0.5, position: {arm/shoulder_lift: 0.1903, arm/elbow: 1.5608, arm/wrist_pitch: 1.3905}}
  - {duration: 0.5, position: {arm/shoulder_lift: 0.2069, arm/elbow: 1.6283, arm/wrist_pitch: 1.3064}}
