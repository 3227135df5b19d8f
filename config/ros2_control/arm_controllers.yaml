# Controllers for the bundled arm. ros2_control.launch.py starts each one that has a type here.
/**/controller_manager:
  ros__parameters:
    update_rate: 125
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    arm_controller: {type: joint_trajectory_controller/JointTrajectoryController}
    gripper_controller: {type: position_controllers/GripperActionController}

/**/arm_controller:
  ros__parameters:
    joints: [shoulder_pan, shoulder_lift, elbow, forearm_roll, wrist_pitch, wrist_roll]
    command_interfaces: [position, velocity]
    state_interfaces: [position, velocity]

/**/gripper_controller:
  ros__parameters:
    joint: gripper
    goal_tolerance: 0.001
    allow_stalling: true
