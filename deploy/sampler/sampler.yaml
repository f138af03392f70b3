# For `enose sampler`, as /etc/enose/sampler.yaml. Numbers are GPIO numbers, not the header's pins.
#
#   GPIO  pin  goes to
#   17    11   the button, and that to ground
#   22    15   the gate of the pump's MOSFET, with 100 kΩ to ground
#   23    16   the gate of the valve's MOSFET, with 100 kΩ to ground
#   24    18   330 Ω, a red LED, ground
#   25    22   330 Ω, a green LED, ground
#   27    13   330 Ω, a blue LED, ground
button: 17
pump: 22
valve: 23  # off: clean air; on: the sample

leds:
  ready: [24, 25, 27]
  busy: 27
  air: 25
  odor: [24, 25]
  unknown: [24, 27]
  fault: 24

# Seconds. Record again after changing them.
baseline: 20
draw: 30
purge: 60

# Run at each change, for a display or a buzzer:
# command: /usr/local/bin/show "$ENOSE_TEXT"
