# A four-fingered hand squeezes a soft ball, and lifts it off its stand.
timestep: 0.008
ground: {}

robots:
  lift:
    urdf: ../urdf/slider.urdf.xacro
    xacro_args: {radius: 0.03}
    position: [0, 0, 0.155]
  hand:
    urdf: ../urdf/hand.urdf.xacro
    mount: lift/plate
    rpy: [3.14159265, 0, 0]
    joints:
      thumb_1: {position: -0.4}
      index_1: {position: -0.4}
      middle_1: {position: -0.4}
      ring_1: {position: -0.4}

bodies:
  stand: {cylinder: [0.012, 0.055], position: [0, 0, 0.0275], fixed: true}

soft_bodies:
  ball: {sphere: 0.035, cell_size: 0.014, position: [0, 0, 0.09], young: 5e4, friction: 0.8, damping: 0.01}

sensors:
  wrist: {force_torque: hand/mount}

script:
  - duration: 0.6
    effort:
      hand/thumb_1: 0.15
      hand/thumb_2: 0.06
      hand/thumb_3: 0.015
      hand/index_1: 0.15
      hand/index_2: 0.06
      hand/index_3: 0.015
      hand/middle_1: 0.15
      hand/middle_2: 0.06
      hand/middle_3: 0.015
      hand/ring_1: 0.15
      hand/ring_2: 0.06
      hand/ring_3: 0.015
  - {duration: 0.4}
  - {duration: 1, position: {lift/lift: 0.08}}
  - {duration: 0.5}
