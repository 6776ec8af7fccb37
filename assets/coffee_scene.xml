<!-- The coffee scene, in metres. Group 0 collides and is hidden; group 1 is drawn. -->
<mujoco model="coffee">
  <worldbody>
    <body name="cabinet" pos="0.15 -0.35 0.805" quat="0 0 0 1">
      <geom type="box" size="0.118 0.144 0.005" pos="0 -0.03 0.13"/>
      <geom type="box" size="0.012 0.144 0.066" pos="0.106 -0.03 0.06"/>
      <geom type="box" size="0.012 0.144 0.066" pos="-0.106 -0.03 0.06"/>
      <geom group="1" type="box" size="0.122 0.146 0.005" pos="0 -0.028 0.13" rgba="0.56 0.37 0.22 1"/>
      <geom group="1" type="box" size="0.012 0.144 0.066" pos="0.106 -0.03 0.06" rgba="0.5 0.32 0.19 1"/>
      <geom group="1" type="box" size="0.012 0.144 0.066" pos="-0.106 -0.03 0.06" rgba="0.5 0.32 0.19 1"/>
      <geom group="1" type="box" size="0.094 0.005 0.066" pos="0 0.109 0.06" rgba="0.5 0.32 0.19 1"/>
      <geom group="1" type="box" size="0.094 0.14 0.02" pos="0 -0.032 0.014" rgba="0.44 0.28 0.17 1"/>
      <body name="drawer">
        <joint name="drawer_slide" type="slide" axis="0 1 0" range="-0.2 0" damping="4" frictionloss="0.5" armature="0.2"/>
        <geom type="box" size="0.08 0.12 0.008" pos="0 -0.05 0.046" density="400"/>
        <geom type="box" size="0.004 0.12 0.02" pos="0.084 -0.05 0.07" density="400"/>
        <geom type="box" size="0.004 0.12 0.02" pos="-0.084 -0.05 0.07" density="400"/>
        <geom type="box" size="0.08 0.004 0.02" pos="0 0.066 0.07" density="400"/>
        <geom type="box" size="0.09 0.005 0.042" pos="0 -0.175 0.08" density="400"/>
        <geom type="box" size="0.045 0.007 0.007" pos="0 -0.23 0.116" density="400"/>
        <geom group="1" type="box" size="0.08 0.12 0.008" pos="0 -0.05 0.046" rgba="0.85 0.72 0.53 1"/>
        <geom group="1" type="box" size="0.004 0.12 0.026" pos="0.084 -0.05 0.064" rgba="0.8 0.65 0.45 1"/>
        <geom group="1" type="box" size="0.004 0.12 0.026" pos="-0.084 -0.05 0.064" rgba="0.8 0.65 0.45 1"/>
        <geom group="1" type="box" size="0.08 0.004 0.02" pos="0 0.066 0.07" rgba="0.8 0.65 0.45 1"/>
        <geom group="1" type="box" size="0.092 0.005 0.043" pos="0 -0.175 0.08" rgba="0.74 0.55 0.35 1"/>
        <geom group="1" type="capsule" size="0.007" fromto="-0.045 -0.23 0.116 0.045 -0.23 0.116" rgba="0.2 0.2 0.22 1"/>
        <geom group="1" type="capsule" size="0.005" fromto="0.04 -0.23 0.116 0.04 -0.18 0.105" rgba="0.2 0.2 0.22 1"/>
        <geom group="1" type="capsule" size="0.005" fromto="-0.04 -0.23 0.116 -0.04 -0.18 0.105" rgba="0.2 0.2 0.22 1"/>
      </body>
    </body>

    <body name="machine" pos="-0.15 -0.25 0.9105">
      <joint name="machine" type="free"/>
      <geom type="box" size="0.087 0.1 0.11" pos="0 -0.05 0" density="600"/>
      <geom name="machine_tray" type="box" size="0.06 0.055 0.004" pos="0 0.105 -0.104"/>
      <geom group="1" type="box" size="0.087 0.1 0.098" pos="0 -0.05 0.006" rgba="0.72 0.13 0.12 1"/>
      <geom group="1" type="box" size="0.089 0.102 0.01" pos="0 -0.05 -0.1" rgba="0.17 0.17 0.19 1"/>
      <geom group="1" type="box" size="0.083 0.096 0.004" pos="0 -0.05 0.106" rgba="0.2 0.2 0.22 1"/>
      <geom group="1" type="box" size="0.048 0.002 0.095" pos="0 0.05 0.005" rgba="0.2 0.2 0.22 1"/>
      <geom group="1" type="box" size="0.06 0.055 0.005" pos="0 0.105 -0.105" rgba="0.3 0.31 0.34 1"/>
      <geom group="1" type="box" size="0.024 0.014 0.026" pos="0 0.061 0.066" rgba="0.62 0.64 0.68 1"/>
      <geom group="1" type="cylinder" size="0.009 0.003" pos="0.068 0.051 0.07" zaxis="0 1 0" rgba="0.4 0.9 0.5 1"/>
      <geom group="1" type="cylinder" size="0.009 0.003" pos="0.068 0.051 0.04" zaxis="0 1 0" rgba="0.9 0.9 0.9 1"/>
      <body name="holder" pos="0 0.106 0.064">
        <!-- coffee_preparation.py adds the wall. -->
        <geom type="box" size="0.025 0.025 0.003" pos="0 0 -0.025"/>
        <geom group="1" type="cylinder" size="0.034 0.003" pos="0 0 -0.025" rgba="0.25 0.25 0.28 1"/>
        <geom group="1" type="cylinder" size="0.008 0.005" pos="0 0 -0.032" rgba="0.2 0.2 0.22 1"/>
      </body>
      <body name="lid" pos="0 0.1045 0.106">
        <joint name="lid_hinge" type="hinge" pos="0 -0.044 0" axis="1 0 0" range="0 2.25" damping="0.02" frictionloss="0.03" armature="0.001"/>
        <geom type="box" size="0.03 0.042 0.008" density="300"/>
        <!-- Point contacts let the knob turn between the fingers as the lid swings. -->
        <geom type="sphere" size="0.012" pos="0 0.06 0" density="300" priority="1" condim="3" friction="1.5 0.005 0.0001" solref="0.01 1"/>
        <geom group="1" type="box" size="0.033 0.044 0.008" rgba="0.24 0.25 0.28 1"/>
        <geom group="1" type="cylinder" size="0.011 0.035" pos="0 -0.044 0" zaxis="1 0 0" rgba="0.62 0.64 0.68 1"/>
        <geom group="1" type="capsule" size="0.005" fromto="0 0.04 0 0 0.06 0" rgba="0.62 0.64 0.68 1"/>
        <geom group="1" type="sphere" size="0.012" pos="0 0.06 0" rgba="0.8 0.82 0.85 1"/>
      </body>
    </body>

    <!-- A cylinder touches a box at one point and would rock, so the pod and the mug stand on boxes. -->
    <body name="pod" pos="0.15 -0.27 0.883">
      <joint name="pod" type="free"/>
      <geom type="cylinder" size="0.023 0.019" pos="0 0 0.004" density="300" condim="4"/>
      <geom type="box" size="0.014 0.014 0.005" pos="0 0 -0.018" density="1500"/>
      <geom group="1" type="cylinder" size="0.0225 0.022" pos="0 0 -0.001" rgba="0.1 0.62 0.3 1"/>
      <geom group="1" type="cylinder" size="0.0245 0.0015" pos="0 0 0.0215" rgba="1 0.82 0.2 1"/>
    </body>

    <body name="mug" pos="0.09 0.1 0.841">
      <joint name="mug" type="free"/>
      <geom type="cylinder" size="0.036 0.037" pos="0 -0.022 0.003" density="150"/>
      <geom type="box" size="0.025 0.025 0.005" pos="0 -0.022 -0.035" density="1200"/>
      <geom type="box" size="0.006 0.018 0.026" pos="0 0.032 0.003" density="150"/>
      <geom group="1" type="cylinder" size="0.036 0.04" pos="0 -0.022 0" rgba="0.16 0.45 0.85 1"/>
      <geom group="1" type="cylinder" size="0.0365 0.002" pos="0 -0.022 0.0385" rgba="0.96 0.96 0.96 1"/>
      <geom group="1" type="cylinder" size="0.031 0.002" pos="0 -0.022 0.039" rgba="0.1 0.17 0.3 1"/>
      <geom group="1" type="capsule" size="0.006" fromto="0 0.012 0.025 0 0.043 0.023" rgba="0.16 0.45 0.85 1"/>
      <geom group="1" type="capsule" size="0.006" fromto="0 0.043 0.023 0 0.043 -0.012" rgba="0.16 0.45 0.85 1"/>
      <geom group="1" type="capsule" size="0.006" fromto="0 0.043 -0.012 0 0.012 -0.022" rgba="0.16 0.45 0.85 1"/>
    </body>
  </worldbody>
</mujoco>
