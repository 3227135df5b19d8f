# Three silicone fingers curl as the chambers in their backs are pressurised, and lift a 0.32 kg ball.
timestep: 0.008
ground: {}

robots:
  lift:
    urdf: ../urdf/slider.urdf.xacro
    position: [0, 0, 0.125]

bodies:
  ball: {sphere: 0.04, mass: 0.32, position: [0, 0, 0.04], friction: 0.7}

soft_bodies:
  finger_1: &finger
    box: [0.012, 0.018, 0.12]
    cell_size: 0.006
    mount: lift/plate
    position: [0.052, 0, -0.06]
    material: corotational
    young: 1e7
    poisson: 0.47
    density: 1200
    friction: 0.7
    regions:
      chambers: {box: [0.006, 0.018, 0.096], position: [0.003, 0, -0.012]}
  finger_2: {<<: *finger, position: [-0.026, 0.04503, -0.06], rpy: [0, 0, 2.0944]}
  finger_3: {<<: *finger, position: [-0.026, -0.04503, -0.06], rpy: [0, 0, -2.0944]}

sensors:
  load: {force_torque: lift/lift}

script:
  - {duration: 1, pressure: {finger_1/chambers: 1.5e7, finger_2/chambers: 1.5e7, finger_3/chambers: 1.5e7}}
  - {duration: 1, position: {lift/lift: 0.1}}
  - {duration: 0.5}
