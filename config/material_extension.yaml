# A plate pulls two bars to twice their length. Their ends are held along z alone, so they strain evenly.
timestep: 0.008
gravity: [0, 0, 0]
ground: {}

robots:
  puller:
    urdf: ../urdf/slider.urdf.xacro
    xacro_args: {radius: 0.09}
    position: [0, 0, 0.1]
    joints:
      lift: {stiffness: 1e8}

soft_bodies:
  neo_hookean: &bar
    box: [0.05, 0.05, 0.1]
    cell_size: 0.0125
    position: [-0.045, 0, 0.05]
    material: neo_hookean
    young: 1e5
    poisson: 0.45
    attach:
      - {to: ground, along: [0, 0, 1]}
      - {to: puller/plate, along: [0, 0, 1]}
  corotational: {<<: *bar, position: [0.045, 0, 0.05], material: corotational}

script:
  - {duration: 2, position: {puller/lift: 0.1}}
  - {duration: 0.5}
