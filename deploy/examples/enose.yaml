# `sudo enose setup` fills this in. After an edit:  sudo systemctl restart enose && enose doctor
# There are more examples in /opt/enose/share/examples.
model: /var/lib/enose/model.npz
state: /var/lib/enose/state.npz
warmup: 180  # seconds for the heaters to settle

devices:
  # A board that sends one line of numbers per sample.
  - name: polymer
    driver: serial
    port: /dev/serial/by-id/YOUR-BOARD
    baud: 115200
    channels: [p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16]

  # Six MOX sensors on two ADS1115, as in docs/wiring.md. Remove the "# " to use them.
  # - name: mox
  #   driver: ads1115
  #   load_ohms: 20000
  #   input_ratio: 0.5
  #   supply_input: 7
