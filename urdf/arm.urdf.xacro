<?xml version="1.0"?>
<!-- A six-joint arm of 17 kg with a reach of 0.8 m, a wrist sensor and a parallel gripper.
     With every joint at zero it points straight up. -->
<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <!-- With gripper:=false it ends at tool0, where another can be mounted. -->
  <xacro:arg name="gripper" default="true"/>
  <xacro:include filename="parts.xacro"/>
  <xacro:property name="across" value="${pi / 2} 0 0"/>

  <xacro:macro name="hinge" params="name parent child z axis swing effort">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="0 0 ${z}"/>
      <axis xyz="${axis}"/>
      <limit lower="${-swing}" upper="${swing}" effort="${effort}" velocity="3"/>
      <dynamics damping="${effort / 200}" friction="${effort / 500}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="weld" params="name parent child z">
    <joint name="${name}" type="fixed">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="0 0 ${z}"/>
    </joint>
  </xacro:macro>

  <xacro:cylinder_link name="base_link" mass="3.5" r="0.08" length="0.08" at="0 0 0.04" colour="dark"/>

  <xacro:hinge name="shoulder_pan" parent="base_link" child="turret" z="0.08" axis="0 0 1" swing="3.1" effort="150"/>
  <xacro:cylinder_link name="turret" mass="2" r="0.06" length="0.1" at="0 0 0.05"/>

  <xacro:hinge name="shoulder_lift" parent="turret" child="shoulder" z="0.12" axis="0 1 0" swing="2" effort="150"/>
  <xacro:cylinder_link name="shoulder" mass="2.5" r="0.06" length="0.15" rpy="${across}" colour="accent"/>
  <xacro:weld name="upper_arm_mount" parent="shoulder" child="upper_arm" z="0"/>
  <xacro:cylinder_link name="upper_arm" mass="3" r="0.045" length="0.34" at="0 0 0.2"/>

  <xacro:hinge name="elbow" parent="upper_arm" child="elbow_housing" z="0.4" axis="0 1 0" swing="2.4" effort="100"/>
  <xacro:cylinder_link name="elbow_housing" mass="1.8" r="0.05" length="0.12" rpy="${across}" colour="accent"/>
  <xacro:weld name="forearm_mount" parent="elbow_housing" child="forearm_root" z="0"/>
  <xacro:cylinder_link name="forearm_root" mass="0.8" r="0.04" length="0.12" at="0 0 0.09"/>

  <xacro:hinge name="forearm_roll" parent="forearm_root" child="forearm" z="0.15" axis="0 0 1" swing="3.1" effort="30"/>
  <xacro:cylinder_link name="forearm" mass="1.2" r="0.035" length="0.18" at="0 0 0.09"/>

  <xacro:hinge name="wrist_pitch" parent="forearm" child="wrist_housing" z="0.2" axis="0 1 0" swing="2" effort="30"/>
  <xacro:cylinder_link name="wrist_housing" mass="0.9" r="0.04" length="0.09" rpy="${across}" colour="accent"/>

  <xacro:hinge name="wrist_roll" parent="wrist_housing" child="flange" z="0.04" axis="0 0 1" swing="3.1" effort="30"/>
  <xacro:cylinder_link name="flange" mass="0.3" r="0.03" length="0.03" at="0 0 0.015"/>

  <!-- The force-torque sensor sits in this joint. -->
  <xacro:weld name="wrist_joint" parent="flange" child="sensor_plate" z="0.03"/>
  <xacro:cylinder_link name="sensor_plate" mass="0.15" r="0.035" length="0.02" at="0 0 0.01" colour="dark"/>
  <xacro:weld name="tool0_mount" parent="sensor_plate" child="tool0" z="0.02"/>
  <link name="tool0"/>

  <xacro:if value="$(arg gripper)">
    <xacro:weld name="palm_mount" parent="tool0" child="palm" z="0"/>
    <xacro:box_link name="palm" mass="0.6" x="0.05" y="0.13" z="0.04" at="0 0 0.02"/>
    <xacro:weld name="grasp_mount" parent="palm" child="grasp_point" z="0.1"/>
    <link name="grasp_point"/>

    <!-- A finger's position is its distance from the middle. One drive moves both. -->
    <xacro:macro name="finger" params="name joint side">
      <xacro:box_link name="${name}" mass="0.06" x="0.03" y="0.012" z="0.08" at="0 ${side * 0.006} 0.04" colour="dark"/>
      <joint name="${joint}" type="prismatic">
        <parent link="palm"/>
        <child link="${name}"/>
        <origin xyz="0 0 0.04"/>
        <axis xyz="0 ${side} 0"/>
        <limit lower="0" upper="0.05" effort="80" velocity="0.15"/>
        <dynamics damping="60"/>
        <xacro:if value="${side == -1}"><mimic joint="gripper"/></xacro:if>
      </joint>
      <gazebo reference="${name}"><mu1>1.0</mu1></gazebo>
    </xacro:macro>
    <xacro:finger name="left_finger" joint="gripper" side="1"/>
    <xacro:finger name="right_finger" joint="gripper_mimic" side="-1"/>
  </xacro:if>
</robot>
