<?xml version="1.0"?>
<robot name="every_tag">
  <material name="grey"><color rgba="0.5 0.5 0.5 1"/></material>
  <link name="base">
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.03" length="0.1"/></geometry></collision>
    <visual><geometry><sphere radius="0.03"/></geometry><material name="grey"/></visual>
  </link>
  <link name="boom">
    <inertial>
      <origin xyz="0.1 0 0" rpy="0 0 0.1"/><mass value="1"/>
      <inertia ixx="0.001" iyy="0.004" izz="0.004" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0.1 0 0" rpy="0 1.5708 0"/><geometry><capsule radius="0.01" length="0.1"/></geometry></collision>
  </link>
  <link name="tool">
    <inertial><mass value="0.2"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4"/></inertial>
    <collision><geometry><box size="0.06 0.06 0.02"/></geometry></collision>
  </link>
  <link name="left">
    <inertial><mass value="0.05"/><inertia ixx="1e-5" iyy="1e-5" izz="1e-5"/></inertial>
    <collision><geometry><sphere radius="0.005"/></geometry></collision>
  </link>
  <link name="right">
    <inertial><mass value="0.05"/><inertia ixx="1e-5" iyy="1e-5" izz="1e-5"/></inertial>
    <collision><geometry><sphere radius="0.005"/></geometry></collision>
  </link>
  <joint name="turn" type="revolute">
    <parent link="base"/><child link="boom"/><origin xyz="0 0 0.12"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" effort="20" velocity="3"/><dynamics damping="0.1" friction="0.01"/>
  </joint>
  <joint name="wrist" type="fixed"><parent link="boom"/><child link="tool"/><origin xyz="0.2 0 0"/></joint>
  <joint name="gripper" type="prismatic">
    <parent link="tool"/><child link="left"/><origin xyz="0 0.01 -0.02"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.02" effort="10" velocity="0.1"/>
  </joint>
  <joint name="follower" type="prismatic">
    <parent link="tool"/><child link="right"/><origin xyz="0 -0.01 -0.02"/><axis xyz="0 1 0"/>
    <limit lower="-0.02" upper="0" effort="10" velocity="0.1"/><mimic joint="gripper" multiplier="-1" offset="0"/>
  </joint>
  <gazebo reference="left"><mu1>0.9</mu1></gazebo>
  <gazebo reference="wrist">
    <sensor name="wrist" type="force_torque">
      <pose>0 0 0 0 0 0</pose>
      <force_torque><frame>sensor</frame><measure_direction>parent_to_child</measure_direction></force_torque>
    </sensor>
  </gazebo>
  <ros2_control name="arm" type="system">
    <joint name="turn">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">0.0</param></state_interface>
    </joint>
  </ros2_control>
</robot>
