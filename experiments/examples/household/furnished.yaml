name: a flat, as it is lived in
bounds: [[0, 12], [0, 8]]
walls:
  - points: [[0, 3], [2.8, 3]]
  - points: [[3.8, 3], [5, 3]]
  - points: [[5.9, 3], [7.6, 3]]
  - points: [[8.6, 3], [12, 3]]
  - points: [[4.4, 0], [4.4, 3]]
  - points: [[7, 0], [7, 3]]
  - points: [[0, 4.3], [3, 4.3]]
  - points: [[4.2, 4.3], [8.7, 4.3]]
  - points: [[9.7, 4.3], [12, 4.3]]
  - points: [[8.2, 4.3], [8.2, 5.4]]
  - points: [[8.2, 7], [8.2, 8]]
  - points: [[10.4, 3], [10.4, 3.2]]
  - points: [[10.4, 4.1], [10.4, 4.3]]
boxes:
  - {low: [0.3, 7.1], high: [3, 8]}  # sofa
  - {low: [1.1, 5.3], high: [2.5, 6]}  # coffee table
  - {low: [8.6, 7.4], high: [12, 8]}  # counter
  - {low: [11.4, 4.7], high: [12, 7.4]}
  - {low: [9.3, 5.5], high: [10.4, 6.3]}  # island
  - {low: [1.1, 0], high: [2.9, 2.1]}  # bed
  - {low: [0, 0], high: [1.1, 0.5]}
  - {low: [9.6, 0], high: [12, 0.8]}  # desk
  - {low: [7, 0], high: [7.4, 2.2]}  # shelves
  - {low: [4.4, 0], high: [7, 0.55]}  # bath
  - {low: [9.95, 3.3], high: [10.35, 4]}  # a crate, left at the pantry's door
circles:
  - {center: [5.6, 6.4], radius: 0.8}  # dining table
  - {center: [9.6, 1.7], radius: 0.3}  # chair
