<?xml version="1.0"?>
<!-- A flexible beam along z: 16 bodies of 3 g and 20 mm, with a hinge about y between each two.
     A scene makes the hinges passive, and gives them their springs. -->
<robot name="beam" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>

  <xacro:macro name="segments" params="n">
    <xacro:box_link name="segment_${n}" mass="0.003" x="0.01" y="0.01" z="0.02" at="0 0 0.01"
                    colour="${'accent' if n % 2 else 'light'}"/>
    <xacro:if value="${n > 1}">
      <joint name="hinge_${n - 1}" type="continuous">
        <parent link="segment_${n - 1}"/>
        <child link="segment_${n}"/>
        <origin xyz="0 0 0.02"/>
        <axis xyz="0 1 0"/>
      </joint>
      <xacro:segments n="${n - 1}"/>
    </xacro:if>
  </xacro:macro>
  <xacro:segments n="16"/>

  <link name="tip"/>
  <joint name="tip_mount" type="fixed">
    <parent link="segment_16"/>
    <child link="tip"/>
    <origin xyz="0 0 0.02"/>
  </joint>
</robot>
