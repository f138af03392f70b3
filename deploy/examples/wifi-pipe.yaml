# A board on Wi-Fi. The service has no network, so `enose feed` passes its values on:
# see docs/feed.md.
model: /var/lib/enose/model.npz
state: /var/lib/enose/state.npz
warmup: 180

devices:
  - name: board
    driver: pipe
    path: /run/enose/board.pipe
    rate: 1  # lines a second, so that enose knows when one is late
    channels: [mq2, mq3, mq7, mq135]
