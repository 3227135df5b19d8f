<?xml version="1.0"?>
<!-- A cabinet whose drawer slides out along -x, against 4 N of dry friction. The handle is a smooth
     upright tab with nothing to hook, so only friction can pull on it. -->
<robot name="cabinet" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>

  <xacro:macro name="board" params="size at colour:=light">
    <xacro:solid at="${at}" rpy="0 0 0" colour="${colour}"><box size="${size}"/></xacro:solid>
  </xacro:macro>

  <link name="case">
    <xacro:box_inertia mass="8" x="0.3" y="0.34" z="0.3" at="0.15 0 0.15"/>
    <xacro:board size="0.3 0.34 0.18" at="0.15 0 0.09"/>
    <xacro:board size="0.3 0.34 0.02" at="0.15 0 0.29"/>
    <xacro:board size="0.3 0.02 0.1" at="0.15 0.16 0.23"/>
    <xacro:board size="0.3 0.02 0.1" at="0.15 -0.16 0.23"/>
    <xacro:board size="0.01 0.3 0.1" at="0.295 0 0.23"/>
  </link>

  <link name="drawer">
    <xacro:box_inertia mass="1" x="0.28" y="0.29" z="0.09" at="0.14 0 0"/>
    <xacro:board size="0.01 0.29 0.09" at="0.005 0 0" colour="accent"/>
    <xacro:board size="0.01 0.29 0.09" at="0.275 0 0" colour="accent"/>
    <xacro:board size="0.26 0.01 0.09" at="0.14 0.14 0" colour="accent"/>
    <xacro:board size="0.26 0.01 0.09" at="0.14 -0.14 0" colour="accent"/>
    <xacro:board size="0.26 0.27 0.01" at="0.14 0 -0.04" colour="accent"/>
  </link>
  <joint name="slide" type="prismatic">
    <parent link="case"/>
    <child link="drawer"/>
    <origin xyz="0 0 0.23"/>
    <axis xyz="-1 0 0"/>
    <limit lower="0" upper="0.25" effort="100" velocity="2"/>
    <dynamics friction="4" damping="2"/>
  </joint>

  <xacro:box_link name="handle" mass="0.03" x="0.08" y="0.01" z="0.04" at="-0.04 0 0" colour="dark"/>
  <joint name="handle_mount" type="fixed">
    <parent link="drawer"/>
    <child link="handle"/>
  </joint>
</robot>
