# 54 tables of 4.7 kg fall in a heap.
timestep: 0.008
ground: {friction: 0.7}

bodies:
  table_01: &table
    mass: 4.7
    friction: 0.7
    position: [-0.90, -0.90, 0.45]
    rpy: [0.1, 2.7, -2.1]
    shapes:
      - {box: [0.6, 0.4, 0.04], position: [0, 0, 0.1]}
      - {box: [0.05, 0.05, 0.3], position: [-0.25, -0.15, -0.07]}
      - {box: [0.05, 0.05, 0.3], position: [-0.25, 0.15, -0.07]}
      - {box: [0.05, 0.05, 0.3], position: [0.25, -0.15, -0.07]}
      - {box: [0.05, 0.05, 0.3], position: [0.25, 0.15, -0.07]}
  table_02: {<<: *table, position: [0.00, -0.90, 0.45], rpy: [2.7, -1.1, -0.5]}
  table_03: {<<: *table, position: [0.90, -0.90, 0.45], rpy: [2.0, -0.5, 0.3]}
  table_04: {<<: *table, position: [-0.90, 0.00, 0.45], rpy: [-2.8, 1.5, 0.2]}
  table_05: {<<: *table, position: [0.00, 0.00, 0.45], rpy: [-1.0, 1.7, -1.2]}
  table_06: {<<: *table, position: [0.90, 0.00, 0.45], rpy: [-0.3, -2.2, -0.6]}
  table_07: {<<: *table, position: [-0.90, 0.90, 0.45], rpy: [-1.8, -1.4, 1.5]}
  table_08: {<<: *table, position: [0.00, 0.90, 0.45], rpy: [-1.3, -0.1, 2.9]}
  table_09: {<<: *table, position: [0.90, 0.90, 0.45], rpy: [2.8, 1.3, 0.2]}
  table_10: {<<: *table, position: [-0.78, -0.78, 1.30], rpy: [-1.3, -2.0, 2.8]}
  table_11: {<<: *table, position: [0.12, -0.78, 1.30], rpy: [0.1, -2.3, 0.7]}
  table_12: {<<: *table, position: [1.02, -0.78, 1.30], rpy: [1.7, 0.7, 2.5]}
  table_13: {<<: *table, position: [-0.78, 0.12, 1.30], rpy: [-2.8, 0.2, -0.2]}
  table_14: {<<: *table, position: [0.12, 0.12, 1.30], rpy: [-2.6, 0.8, 2.1]}
  table_15: {<<: *table, position: [1.02, 0.12, 1.30], rpy: [0.6, -1.4, 2.0]}
  table_16: {<<: *table, position: [-0.78, 1.02, 1.30], rpy: [0.1, 0.1, 1.5]}
  table_17: {<<: *table, position: [0.12, 1.02, 1.30], rpy: [-2.1, 1.9, 1.1]}
  table_18: {<<: *table, position: [1.02, 1.02, 1.30], rpy: [1.7, -1.9, 1.8]}
  table_19: {<<: *table, position: [-0.90, -0.90, 2.15], rpy: [-1.9, -2.5, 2.1]}
  table_20: {<<: *table, position: [0.00, -0.90, 2.15], rpy: [2.2, 2.3, -0.2]}
  table_21: {<<: *table, position: [0.90, -0.90, 2.15], rpy: [-1.4, -3.0, 0.9]}
  table_22: {<<: *table, position: [-0.90, 0.00, 2.15], rpy: [1.3, 2.0, -1.3]}
  table_23: {<<: *table, position: [0.00, 0.00, 2.15], rpy: [-1.7, 0.8, 1.8]}
  table_24: {<<: *table, position: [0.90, 0.00, 2.15], rpy: [2.8, -2.1, -0.1]}
  table_25: {<<: *table, position: [-0.90, 0.90, 2.15], rpy: [2.4, -0.5, 0.5]}
  table_26: {<<: *table, position: [0.00, 0.90, 2.15], rpy: [-2.9, 1.0, 2.5]}
  table_27: {<<: *table, position: [0.90, 0.90, 2.15], rpy: [2.0, 2.3, 1.0]}
  table_28: {<<: *table, position: [-0.78, -0.78, 3.00], rpy: [-1.5, 1.6, -1.7]}
  table_29: {<<: *table, position: [0.12, -0.78, 3.00], rpy: [2.0, -2.6, 2.0]}
  table_30: {<<: *table, position: [1.02, -0.78, 3.00], rpy: [-2.0, -0.7, -1.1]}
  table_31: {<<: *table, position: [-0.78, 0.12, 3.00], rpy: [1.1, -1.9, -0.6]}
  table_32: {<<: *table, position: [0.12, 0.12, 3.00], rpy: [-3.0, -1.4, -0.5]}
  table_33: {<<: *table, position: [1.02, 0.12, 3.00], rpy: [-2.4, 0.8, -0.7]}
  table_34: {<<: *table, position: [-0.78, 1.02, 3.00], rpy: [1.4, 0.9, -0.4]}
  table_35: {<<: *table, position: [0.12, 1.02, 3.00], rpy: [2.2, 0.8, 1.9]}
  table_36: {<<: *table, position: [1.02, 1.02, 3.00], rpy: [-0.9, 0.3, -1.8]}
  table_37: {<<: *table, position: [-0.90, -0.90, 3.85], rpy: [3.0, -1.5, -1.5]}
  table_38: {<<: *table, position: [0.00, -0.90, 3.85], rpy: [-2.6, -1.5, 1.6]}
  table_39: {<<: *table, position: [0.90, -0.90, 3.85], rpy: [1.2, -2.2, -0.7]}
  table_40: {<<: *table, position: [-0.90, 0.00, 3.85], rpy: [-0.5, 1.0, -0.3]}
  table_41: {<<: *table, position: [0.00, 0.00, 3.85], rpy: [0.5, 2.0, 1.4]}
  table_42: {<<: *table, position: [0.90, 0.00, 3.85], rpy: [-0.8, -0.3, -0.8]}
  table_43: {<<: *table, position: [-0.90, 0.90, 3.85], rpy: [-2.3, -1.8, -1.3]}
  table_44: {<<: *table, position: [0.00, 0.90, 3.85], rpy: [-1.1, -1.1, 0.5]}
  table_45: {<<: *table, position: [0.90, 0.90, 3.85], rpy: [2.8, 1.6, 1.7]}
  table_46: {<<: *table, position: [-0.78, -0.78, 4.70], rpy: [1.6, 0.6, 2.5]}
  table_47: {<<: *table, position: [0.12, -0.78, 4.70], rpy: [1.1, 0.0, -2.5]}
  table_48: {<<: *table, position: [1.02, -0.78, 4.70], rpy: [-0.1, -1.7, -2.2]}
  table_49: {<<: *table, position: [-0.78, 0.12, 4.70], rpy: [0.0, 1.7, -1.2]}
  table_50: {<<: *table, position: [0.12, 0.12, 4.70], rpy: [1.6, 0.2, -2.1]}
  table_51: {<<: *table, position: [1.02, 0.12, 4.70], rpy: [2.8, -0.6, -1.2]}
  table_52: {<<: *table, position: [-0.78, 1.02, 4.70], rpy: [2.1, -2.3, 1.4]}
  table_53: {<<: *table, position: [0.12, 1.02, 4.70], rpy: [-1.9, -0.6, -1.6]}
  table_54: {<<: *table, position: [1.02, 1.02, 4.70], rpy: [2.0, -0.7, 2.8]}
