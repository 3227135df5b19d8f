# A half-round arch of 20 stone blocks, with no mortar. Friction alone keeps it standing.
timestep: 0.008
ground: {friction: 0.6}

bodies:
  block_01: &block {mesh: meshes/voussoir.obj, density: 2400, friction: 0.6, rpy: [0, -1.492256510455, 0]}
  block_02: {<<: *block, rpy: [0, -1.335176877776, 0]}
  block_03: {<<: *block, rpy: [0, -1.178097245096, 0]}
  block_04: {<<: *block, rpy: [0, -1.021017612417, 0]}
  block_05: {<<: *block, rpy: [0, -0.863937979737, 0]}
  block_06: {<<: *block, rpy: [0, -0.706858347058, 0]}
  block_07: {<<: *block, rpy: [0, -0.549778714378, 0]}
  block_08: {<<: *block, rpy: [0, -0.392699081699, 0]}
  block_09: {<<: *block, rpy: [0, -0.235619449019, 0]}
  block_10: {<<: *block, rpy: [0, -0.078539816340, 0]}
  block_11: {<<: *block, rpy: [0, 0.078539816340, 0]}
  block_12: {<<: *block, rpy: [0, 0.235619449019, 0]}
  block_13: {<<: *block, rpy: [0, 0.392699081699, 0]}
  block_14: {<<: *block, rpy: [0, 0.549778714378, 0]}
  block_15: {<<: *block, rpy: [0, 0.706858347058, 0]}
  block_16: {<<: *block, rpy: [0, 0.863937979737, 0]}
  block_17: {<<: *block, rpy: [0, 1.021017612417, 0]}
  block_18: {<<: *block, rpy: [0, 1.178097245096, 0]}
  block_19: {<<: *block, rpy: [0, 1.335176877776, 0]}
  block_20: {<<: *block, rpy: [0, 1.492256510455, 0]}
