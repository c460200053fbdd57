<?xml version="1.0"?>
<robot name="heron">
  <link name="base">
    <collision><origin xyz="0 0 0.07"/><geometry><sphere radius="0.07"/></geometry></collision>
    <collision><origin xyz="0.07 0 0.04"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="-0.07 0 0.04"/><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <link name="turret">
    <collision><origin xyz="0 0 0.02"/><geometry><sphere radius="0.07"/></geometry></collision>
    <collision><origin xyz="0 0 0.1"/><geometry><sphere radius="0.07"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.065"/></geometry></collision>
    <collision><origin xyz="0 0 0.09"/><geometry><sphere radius="0.055"/></geometry></collision>
    <collision><origin xyz="0 0 0.17"/><geometry><sphere radius="0.055"/></geometry></collision>
    <collision><origin xyz="0 0 0.25"/><geometry><sphere radius="0.055"/></geometry></collision>
    <collision><origin xyz="0 0 0.33"/><geometry><sphere radius="0.055"/></geometry></collision>
    <collision><origin xyz="0 0 0.4"/><geometry><sphere radius="0.06"/></geometry></collision>
  </link>
  <link name="elbow">
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.055"/></geometry></collision>
    <collision><origin xyz="0 0 0.08"/><geometry><sphere radius="0.05"/></geometry></collision>
  </link>
  <link name="forearm">
    <collision><origin xyz="0 0 0.03"/><geometry><sphere radius="0.045"/></geometry></collision>
    <collision><origin xyz="0 0 0.1"/><geometry><sphere radius="0.045"/></geometry></collision>
    <collision><origin xyz="0 0 0.17"/><geometry><sphere radius="0.045"/></geometry></collision>
    <collision><origin xyz="0 0 0.24"/><geometry><sphere radius="0.045"/></geometry></collision>
  </link>
  <link name="wrist">
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
    <collision><origin xyz="0 0 0.05"/><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <link name="hand">
    <collision><origin xyz="0 0 0.02"/><geometry><sphere radius="0.035"/></geometry></collision>
    <collision><origin xyz="0 0.035 0.045"/><geometry><sphere radius="0.025"/></geometry></collision>
    <collision><origin xyz="0 -0.035 0.045"/><geometry><sphere radius="0.025"/></geometry></collision>
    <collision><origin xyz="0 0.045 0.08"/><geometry><sphere radius="0.012"/></geometry></collision>
    <collision><origin xyz="0 0.045 0.1"/><geometry><sphere radius="0.012"/></geometry></collision>
    <collision><origin xyz="0 0.045 0.12"/><geometry><sphere radius="0.012"/></geometry></collision>
    <collision><origin xyz="0 -0.045 0.08"/><geometry><sphere radius="0.012"/></geometry></collision>
    <collision><origin xyz="0 -0.045 0.1"/><geometry><sphere radius="0.012"/></geometry></collision>
    <collision><origin xyz="0 -0.045 0.12"/><geometry><sphere radius="0.012"/></geometry></collision>
  </link>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.14"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="50" velocity="2"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="50" velocity="2"/>
  </joint>
  <joint name="bend" type="revolute">
    <parent link="upper_arm"/><child link="elbow"/><origin xyz="0 0 0.4"/><axis xyz="0 1 0"/>
    <limit lower="-2.7" upper="2.7" effort="50" velocity="2"/>
  </joint>
  <joint name="twist" type="revolute">
    <parent link="elbow"/><child link="forearm"/><origin xyz="0 0 0.11"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="50" velocity="2"/>
  </joint>
  <joint name="tilt" type="revolute">
    <parent link="forearm"/><child link="wrist"/><origin xyz="0 0 0.29"/><axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="2.2" effort="50" velocity="2"/>
  </joint>
  <joint name="roll" type="continuous">
    <parent link="wrist"/><child link="hand"/><origin xyz="0 0 0.08"/><axis xyz="0 0 1"/>
    <limit effort="50" velocity="2"/>
  </joint>
</robot>
