<?xml version="1.0"?>
<!-- A figure of capsules, 1.5 m tall and of about 43 kg, with 21 hinges. Its origin is the pelvis. -->
<robot name="humanoid" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="limb" params="name mass r length at rpy:='0 0 0'">
    <link name="${name}">
      <xacro:property name="across" value="${mass * (3 * r * r + (length + r) ** 2) / 12}"/>
      <inertial>
        <origin xyz="${at}" rpy="${rpy}"/>
        <mass value="${mass}"/>
        <inertia ixx="${across}" iyy="${across}" izz="${mass * r * r / 2}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <collision>
        <origin xyz="${at}" rpy="${rpy}"/>
        <geometry><capsule radius="${r}" length="${length}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <!-- What lies between two hinges of one joint. -->
  <xacro:macro name="hub" params="name">
    <link name="${name}">
      <inertial>
        <mass value="0.3"/>
        <inertia ixx="1e-3" iyy="1e-3" izz="1e-3" ixy="0" ixz="0" iyz="0"/>
      </inertial>
    </link>
  </xacro:macro>

  <xacro:macro name="hinge" params="parent child axis lower upper effort at:='0 0 0'">
    <joint name="to_${child}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${at}"/>
      <axis xyz="${axis}"/>
      <limit lower="${lower}" upper="${upper}" effort="${effort}" velocity="20"/>
      <dynamics damping="1"/>
    </joint>
  </xacro:macro>

  <xacro:limb name="pelvis" mass="7" r="0.08" length="0.14" at="0 0 0" rpy="${pi / 2} 0 0"/>
  <xacro:hub name="waist"/>
  <xacro:hub name="belly"/>
  <xacro:limb name="chest" mass="14" r="0.1" length="0.25" at="0 0 0.24"/>
  <xacro:hinge parent="pelvis" child="waist" axis="0 0 1" lower="-0.8" upper="0.8" effort="40" at="0 0 0.12"/>
  <xacro:hinge parent="waist" child="belly" axis="0 1 0" lower="-0.5" upper="1.2" effort="40"/>
  <xacro:hinge parent="belly" child="chest" axis="1 0 0" lower="-0.6" upper="0.6" effort="40"/>

  <xacro:macro name="side" params="s y">
    <xacro:hub name="${s}_hip"/>
    <xacro:hub name="${s}_socket"/>
    <xacro:limb name="${s}_thigh" mass="4" r="0.055" length="0.24" at="0 0 -0.2"/>
    <xacro:limb name="${s}_shin" mass="2.2" r="0.045" length="0.24" at="0 0 -0.17"/>
    <xacro:hub name="${s}_ankle"/>
    <xacro:limb name="${s}_foot" mass="0.9" r="0.035" length="0.15" at="0.04 0 -0.04" rpy="0 ${pi / 2} 0"/>
    <xacro:hinge parent="pelvis" child="${s}_hip" axis="${y} 0 0" lower="-0.2" upper="0.7" effort="40" at="0 ${0.1 * y} -0.08"/>
    <xacro:hinge parent="${s}_hip" child="${s}_socket" axis="0 0 ${y}" lower="-0.6" upper="0.9" effort="40"/>
    <xacro:hinge parent="${s}_socket" child="${s}_thigh" axis="0 1 0" lower="-1.9" upper="0.4" effort="120"/>
    <xacro:hinge parent="${s}_thigh" child="${s}_shin" axis="0 1 0" lower="0" upper="2.5" effort="80" at="0 0 -0.38"/>
    <xacro:hinge parent="${s}_shin" child="${s}_ankle" axis="0 1 0" lower="-0.7" upper="0.7" effort="20" at="0 0 -0.37"/>
    <xacro:hinge parent="${s}_ankle" child="${s}_foot" axis="1 0 0" lower="-0.5" upper="0.5" effort="20"/>

    <xacro:hub name="${s}_shoulder"/>
    <xacro:limb name="${s}_arm" mass="1.5" r="0.04" length="0.18" at="0 0 -0.13"/>
    <xacro:limb name="${s}_forearm" mass="1.1" r="0.035" length="0.22" at="0 0 -0.16"/>
    <xacro:hinge parent="chest" child="${s}_shoulder" axis="0 1 0" lower="-2.5" upper="1" effort="20" at="0 ${0.21 * y} 0.36"/>
    <xacro:hinge parent="${s}_shoulder" child="${s}_arm" axis="${y} 0 0" lower="-0.1" upper="2" effort="20"/>
    <xacro:hinge parent="${s}_arm" child="${s}_forearm" axis="0 1 0" lower="-2.3" upper="0" effort="40" at="0 0 -0.27"/>
  </xacro:macro>
  <xacro:side s="left" y="1"/>
  <xacro:side s="right" y="-1"/>
</robot>
