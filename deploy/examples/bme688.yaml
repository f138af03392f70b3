# A Bosch BME688, BME690 or BME680 on I²C, with no soldering.
model: /var/lib/enose/model.npz
state: /var/lib/enose/state.npz
warmup: 180

devices:
  - name: bosch
    driver: bme68x
    address: 0x76  # Adafruit's boards have 0x77
