<?xml version="1.0"?>
<!-- A kitchen scale. The platter sinks against a spring, which the scene supplies because a URDF
     has no way to, and a rack turns the needle by 250 rad for each metre that it sinks. -->
<robot name="scale" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>

  <xacro:box_link name="housing" mass="1" x="0.14" y="0.14" z="0.08" at="0 0 0.04"/>

  <xacro:cylinder_link name="platter" mass="0.15" r="0.09" length="0.008" at="0 0 -0.004" colour="dark"/>
  <joint name="platter" type="prismatic">
    <parent link="housing"/>
    <child link="platter"/>
    <origin xyz="0 0 0.11"/>
    <axis xyz="0 0 -1"/>
    <limit lower="-0.002" upper="0.02" effort="100" velocity="1"/>
  </joint>

  <xacro:box_link name="needle" mass="0.001" x="0.001" y="0.003" z="0.06" colour="accent"/>
  <joint name="needle" type="revolute">
    <parent link="housing"/>
    <child link="needle"/>
    <origin xyz="0.072 0 0.04"/>
    <axis xyz="-1 0 0"/>
    <limit lower="-0.6" upper="5.1" effort="1" velocity="250"/>
    <mimic joint="platter" multiplier="250"/>
  </joint>
</robot>
