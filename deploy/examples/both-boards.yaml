# 16 polymer channels on USB, the six MOX sensors of docs/wiring.md, and an SHT4x.
model: /var/lib/enose/model.npz
state: /var/lib/enose/state.npz
warmup: 180

devices:
  - name: polymer
    driver: serial
    port: /dev/serial/by-id/YOUR-BOARD
    prefix: ENOSE  # these three are what the sketch in deploy/arduino sends
    counter: true
    checksum: true
    channels: [p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16]

  - name: mox
    driver: ads1115
    channels: [m1, m2, m3, m4, m5, m6]
    load_ohms: 20000  # two 10 kΩ resistors in series,
    input_ratio: 0.5  # with the input between them
    supply_input: 7   # A3 of the second chip measures the 5 V

  - name: climate
    driver: sht4x
