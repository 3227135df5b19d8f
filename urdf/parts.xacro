<?xml version="1.0"?>
<!-- Links that are one solid of even density, centred at "at". -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="light"><color rgba="0.85 0.86 0.88 1"/></material>
  <material name="dark"><color rgba="0.2 0.22 0.25 1"/></material>
  <material name="accent"><color rgba="0.95 0.5 0.1 1"/></material>

  <xacro:macro name="inertia" params="mass xx yy zz at rpy:='0 0 0'">
    <inertial>
      <origin xyz="${at}" rpy="${rpy}"/>
      <mass value="${mass}"/>
      <inertia ixx="${mass * xx}" iyy="${mass * yy}" izz="${mass * zz}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="box_inertia" params="mass x y z at:='0 0 0'">
    <xacro:inertia mass="${mass}" at="${at}"
                   xx="${(y*y + z*z) / 12}" yy="${(x*x + z*z) / 12}" zz="${(x*x + y*y) / 12}"/>
  </xacro:macro>

  <xacro:macro name="solid" params="at rpy colour *shape">
    <visual>
      <origin xyz="${at}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${colour}"/>
    </visual>
    <collision>
      <origin xyz="${at}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="box_link" params="name mass x y z at:='0 0 0' colour:=light">
    <link name="${name}">
      <xacro:box_inertia mass="${mass}" x="${x}" y="${y}" z="${z}" at="${at}"/>
      <xacro:solid at="${at}" rpy="0 0 0" colour="${colour}">
        <box size="${x} ${y} ${z}"/>
      </xacro:solid>
    </link>
  </xacro:macro>

  <xacro:macro name="cylinder_link" params="name mass r length at:='0 0 0' rpy:='0 0 0' colour:=light">
    <link name="${name}">
      <xacro:inertia mass="${mass}" at="${at}" rpy="${rpy}" zz="${r*r / 2}"
                     xx="${(3*r*r + length*length) / 12}" yy="${(3*r*r + length*length) / 12}"/>
      <xacro:solid at="${at}" rpy="${rpy}" colour="${colour}">
        <cylinder radius="${r}" length="${length}"/>
      </xacro:solid>
    </link>
  </xacro:macro>
</robot>
