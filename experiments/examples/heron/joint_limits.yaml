joint_limits:
  pan: {max_acceleration: 8, max_jerk: 200}
  lift: {max_acceleration: 6, max_jerk: 200}
  bend: {max_acceleration: 8, max_jerk: 200}
  twist: {max_velocity: 3, max_acceleration: 12, max_jerk: 400}
  tilt: {max_velocity: 3, max_acceleration: 12, max_jerk: 400}
  roll: {max_velocity: 3, max_acceleration: 12, max_jerk: 400}
