<?xml version="1.0"?>
<!-- A hand of four fingers with three joints each, set around a palm that faces along z.
     With every joint at zero the fingers are straight, and positive angles close them. -->
<robot name="hand" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <xacro:cylinder_link name="palm" mass="0.3" r="0.05" length="0.02" at="0 0 0.01"/>

  <xacro:macro name="phalanx" params="name parent xyz yaw length colour">
    <xacro:box_link name="${name}_link" mass="${length / 2}" x="0.014" y="0.02" z="${length}"
                    at="0 0 ${length / 2}" colour="${colour}"/>
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}_link"/>
      <origin xyz="${xyz}" rpy="0 0 ${yaw}"/>
      <axis xyz="0 -1 0"/>
      <limit lower="-0.7" upper="1.3" effort="1" velocity="4"/>
      <dynamics damping="0.02"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="finger" params="name yaw">
    <xacro:phalanx name="${name}_1" parent="palm" length="0.04" colour="dark"
                   xyz="${0.04 * cos(yaw)} ${0.04 * sin(yaw)} 0.02" yaw="${yaw}"/>
    <xacro:phalanx name="${name}_2" parent="${name}_1_link" xyz="0 0 0.04" yaw="0" length="0.03" colour="light"/>
    <xacro:phalanx name="${name}_3" parent="${name}_2_link" xyz="0 0 0.03" yaw="0" length="0.022" colour="dark"/>
  </xacro:macro>
  <xacro:finger name="thumb" yaw="0"/>
  <xacro:finger name="index" yaw="${pi / 2}"/>
  <xacro:finger name="middle" yaw="${pi}"/>
  <xacro:finger name="ring" yaw="${-pi / 2}"/>
</robot>
