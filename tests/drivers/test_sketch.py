"""The Arduino sketch, compiled for this machine against a stand-in for Arduino.h."""

import math
import shutil
import subprocess
from pathlib import Path

import pytest
from rigs import device

from enose.drivers.lines.format import LineParser
from enose.drivers.reference import POLYMER_CHANNELS

SKETCH = Path(__file__).parents[2] / "deploy/arduino/enose_array/enose_array.ino"
ARDUINO_H = """
#include <cstdint>
#include <cstdio>
enum { LOW, HIGH, OUTPUT, A0 };
struct Print {
  virtual size_t write(uint8_t c) { return putchar(c), 1; }
  void begin(long) {}
  void print(const char *s) { while (*s) write(*s++); }
  void print(uint32_t n) { print(n, 0); }
  void print(double x, int digits) { char s[40]; sprintf(s, "%.*f", digits, x); print(s); }
} Serial;
int pins[6];
uint32_t now;
uint32_t millis() { return now; }
void pinMode(int, int) {}
void delayMicroseconds(int) {}
void digitalWrite(int pin, int level) { pins[pin] = level; }
int bits = BITS;
#ifndef __AVR__
void analogReadResolution(int wanted) { bits = wanted; }
#endif
int analogRead(int) {
  return ((1 << bits) - 1) * (pins[2] + 2 * pins[3] + 4 * pins[4] + 8 * pins[5]) / 33;
}
void setup(), loop();
int main() { for (setup(); now <= 300; now++) loop(); }
"""


@pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")
@pytest.mark.parametrize("core", ["-D__AVR__ -DBITS=10", "-DBITS=13"], ids=["Uno", "ESP32-S2"])
def test_the_sketch_speaks_our_protocol(tmp_path, core):
    (tmp_path / "Arduino.h").write_text(ARDUINO_H)
    command = ["g++", *core.split(), "-I", tmp_path, "-xc++", SKETCH, "-o", tmp_path / "sketch"]
    subprocess.run(command, check=True)
    lines = subprocess.check_output(tmp_path / "sketch").splitlines()
    keys = {"prefix": "ENOSE", "counter": True, "checksum": True}
    parser = LineParser(device("serial", port="port", channels=POLYMER_CHANNELS, **keys))
    ohms = [math.nan] + [47000 * (33 / channel - 1) for channel in range(1, 16)]
    assert len(lines) == 3
    for count, line in enumerate(lines):
        assert parser.parse(line) == (pytest.approx(ohms, rel=2e-3, nan_ok=True), {0: "invalid"})
        assert parser.count == count
