# For `enose sampler`, as /etc/enose/sampler.yaml. Numbers are GPIO numbers, not the header's pins.
# docs/sampler.md has the wiring table.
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
