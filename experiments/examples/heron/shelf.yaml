name: shelf
world:
  collision_objects:
    - id: table
      primitives: [{type: box, dimensions: [1.3, 1.3, 0.04]}]
      primitive_poses: [{position: [0.25, 0, -0.02], orientation: [0, 0, 0, 1]}]
    - id: shelf
      pose: {position: [0.68, 0, 0], orientation: [0, 0, 0, 1]}
      primitives:
        - {type: box, dimensions: [0.36, 0.7, 0.02]}
        - {type: box, dimensions: [0.36, 0.7, 0.02]}
        - {type: box, dimensions: [0.36, 0.02, 0.7]}
        - {type: box, dimensions: [0.36, 0.02, 0.7]}
      primitive_poses:
        - {position: [0, 0, 0.36]}
        - {position: [0, 0, 0.69]}
        - {position: [0, 0.36, 0.35]}
        - {position: [0, -0.36, 0.35]}
    - id: bottle
      primitives: [{type: cylinder, dimensions: [0.24, 0.04]}]
      primitive_poses: [{position: [0.58, 0, 0.49]}]
    - id: ball
      primitives: [{type: sphere, dimensions: [0.08]}]
      primitive_poses: [{position: [0.6, 0.05, 0.08]}]
