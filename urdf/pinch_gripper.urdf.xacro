<?xml version="1.0"?>
<!-- Two flat fingers on a palm that slides up and down. Each finger has a drive of its own. -->
<robot name="pinch_gripper" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="opening" default="0.04"/>
  <xacro:arg name="width" default="0.04"/>
  <xacro:arg name="height" default="0.06"/>
  <xacro:include filename="parts.xacro"/>

  <link name="base"/>
  <link name="palm">
    <xacro:box_inertia mass="0.5" x="0.11" y="0.11" z="0.11"/>
  </link>
  <joint name="lift" type="prismatic">
    <parent link="base"/>
    <child link="palm"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" effort="1000" velocity="10"/>
  </joint>

  <xacro:macro name="finger" params="name side">
    <xacro:box_link name="${name}_finger" mass="0.1" x="0.02" y="$(arg width)" z="$(arg height)"/>
    <joint name="${name}" type="prismatic">
      <parent link="palm"/>
      <child link="${name}_finger"/>
      <origin xyz="${side * ($(arg opening) / 2 + 0.01)} 0 0"/>
      <axis xyz="${-side} 0 0"/>
      <limit lower="-0.1" upper="0.1" effort="1000" velocity="10"/>
    </joint>
  </xacro:macro>
  <xacro:finger name="left" side="-1"/>
  <xacro:finger name="right" side="1"/>
</robot>
