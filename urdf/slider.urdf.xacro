<?xml version="1.0"?>
<!-- A round plate on a strong drive that slides along z, to carry or pull other things.
     The plate's underside is at its origin. -->
<robot name="slider" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="radius" default="0.06"/>
  <xacro:include filename="parts.xacro"/>

  <link name="base"/>
  <xacro:cylinder_link name="plate" mass="0.5" r="$(arg radius)" length="0.01" at="0 0 0.005" colour="dark"/>
  <joint name="lift" type="prismatic">
    <parent link="base"/>
    <child link="plate"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" effort="2000" velocity="2"/>
  </joint>
</robot>
