# A little of every section.
version: 1
timestep: 0.002
gravity: [0, 0, -9.81]
solver: {method: newton, tolerance: 1.0e-6, max_iterations: 30}
ground: {friction: 0.8, restitution: 0.1}
robots:
  arm:
    urdf: every_tag.urdf
    position: [0, 0, 0]
    namespace: arm
    ignore_collisions: [[left, right]]
    joints:
      turn: {position: 0, stiffness: 200, damping: 5, rotor_inertia: 0.01, spring: {stiffness: 0.1, rest: 0}}
    sensors: {wrist: {rate: 250, noise: [0.01, 0.001], delay: 0.002, low_pass: 100, seed: 1}}
    commands: {joints: [turn], mode: position}
    gripper: {joint: gripper, open: 0.02, closed: 0, max_effort: 2}
    tool: tool
    max_tool_force: 20
    command_delay: 0.002
    command_dropout: 0.1
    watchdog: 1
bodies:
  ball: {sphere: 0.02, mass: 0.1, position: [0.3, 0.2, 0.02], velocity: [0.1, 0, 0]}
  weight: {box: [0.03, 0.03, 0.03], mass: 0.5, position: [0.2, 0, 0.145], friction: 0.5}
  bob: {capsule: [0.01, 0.02], inertia: [1.0e-5, 1.0e-5, 1.0e-5], position: [0, 0.5, 0.3], angular_velocity: [0, 0, 1]}
  stool:
    position: [-0.3, 0, 0.02]
    rpy: [0, 0, 0.3]
    shapes: [{cylinder: [0.03, 0.04], density: 500}, {box: [0.08, 0.08, 0.01], position: [0, 0, 0.025]}]
  wall: {box: [0.1, 0.1, 0.1], position: [0, -0.4, 0.05], fixed: true}
soft_bodies:
  pad:
    box: [0.04, 0.04, 0.02]
    cell_size: 0.02
    position: [0, -0.4, 0.11]
    young: 50000
    poisson: 0.4
    density: 900
    damping: 0.01
    regions: {half: {box: [0.02, 0.04, 0.02], position: [0.01, 0, 0], material: corotational, pressure: 100}}
    attach: [{to: wall}]
loops:
  string: {point: [bob, world], anchor: [0, 0, 0.05]}
sensors:
  base: {force_torque: arm/turn, bias: 0.1, quantisation: 0.001, tare: true}
  skin: {tactile: arm/tool, size: [0.06, 0.06], cells: [4, 4], position: [0, 0, 0.01], depth: 0.005}
script:
  - {duration: 0.004, position: {arm/turn: 0}, pressure: {pad/half: 200}}
  - {duration: 0.004, effort: {arm/gripper: 0.1}}
