# The arm pinches a smooth tab, and pulls a drawer out by 0.15 m with friction alone.
timestep: 0.004
ground: {}

robots:
  arm:
    urdf: ../urdf/arm.urdf.xacro
    joints:
      shoulder_lift: {position: 0.7943}
      elbow: {position: 1.5733}
      wrist_pitch: {position: -0.7968}
      gripper: {position: 0.02}
  cabinet:
    urdf: ../urdf/cabinet.urdf.xacro
    position: [0.83, 0, 0]
    friction: 0.6
    joints:
      slide: {passive: true}

sensors:
  wrist: {force_torque: arm/wrist_joint}
  fingertip: {tactile: arm/left_finger, size: [0.03, 0.06], cells: [6, 12], position: [0, 0, 0.05], rpy: [1.5708, 0, 0]}

script:
  - {duration: 0.5, position: {arm/shoulder_lift: 0.9068, arm/elbow: 1.3310, arm/wrist_pitch: -0.6670}}
  - {duration: 0.5, effort: {arm/gripper: -20}}
  - {duration: 0.4, position: {arm/shoulder_lift: 0.8120, arm/elbow: 1.5351, arm/wrist_pitch: -0.7763}}
  - {duration: 0.4, position: {arm/shoulder_lift: 0.7271, arm/elbow: 1.7196, arm/wrist_pitch: -0.8759}}
  - {duration: 0.4, position: {arm/shoulder_lift: 0.6495, arm/elbow: 1.8905, arm/wrist_pitch: -0.9692}}
