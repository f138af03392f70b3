// Sends 16 sensor resistances ten times a second in enose's serial protocol (docs/devices.md):
//
//   ENOSE,<counter>,<ohms>,...,<ohms>*<CRC-16>
//
// Wiring: each sensor goes from the supply to one input of a 16-way analog multiplexer, such as a
// CD74HC4067. The multiplexer's common pin goes to A0, and through LOAD_OHMS to ground. Its
// EN pin goes to ground, or it conducts nothing.
// An Uno's 10 bits are too coarse for polymer films: put a better ADC into readShare().

#include <Arduino.h>

const uint8_t CHANNELS = 16;
const uint8_t SELECT_PINS[] = {2, 3, 4, 5};
const uint8_t READS = 16;
#if defined(__AVR__) || defined(ESP8266)
#define FIXED_ADC
const uint8_t ADC_BITS = 10;
#else
const uint8_t ADC_BITS = 12;
#endif
const float TOP_COUNT = (1L << ADC_BITS) - 1;
const float LOAD_OHMS = 47000;
const uint32_t PERIOD_MS = 100;

// Passes text on to Serial, and keeps its CRC-16/CCITT-FALSE.
class CheckedLine : public Print {
 public:
  size_t write(uint8_t value) override {
    crc ^= (uint16_t)value << 8;
    for (uint8_t i = 0; i < 8; i++) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
    return Serial.write(value);
  }

  void finish() {
    Serial.write('*');
    for (int shift = 12; shift >= 0; shift -= 4) Serial.write("0123456789ABCDEF"[crc >> shift & 15]);
    Serial.write('\n');
  }

 private:
  uint16_t crc = 0xFFFF;
};

// The voltage across the load, as a share of the supply.
float readShare(uint8_t channel) {
  for (uint8_t i = 0; i < 4; i++) digitalWrite(SELECT_PINS[i], channel >> i & 1 ? HIGH : LOW);
  delayMicroseconds(200);
  analogRead(A0);  // the first reading still holds some of the previous channel
  uint32_t sum = 0;
  for (uint8_t i = 0; i < READS; i++) sum += analogRead(A0);
  return sum / (READS * TOP_COUNT);
}

void setup() {
  Serial.begin(115200);
#ifndef FIXED_ADC
  analogReadResolution(ADC_BITS);
#endif
  for (uint8_t pin : SELECT_PINS) pinMode(pin, OUTPUT);
}

void loop() {
  static uint32_t counter = 0, sentAt = 0;
  if (millis() - sentAt < PERIOD_MS) return;
  sentAt = millis();

  CheckedLine line;
  line.print("ENOSE,");
  line.print(counter++);
  for (uint8_t channel = 0; channel < CHANNELS; channel++) {
    float share = readShare(channel);
    line.print(",");
    // An open or shorted sensor has no value: its field stays empty.
    if (share > 0.002 && share < 0.998) line.print(LOAD_OHMS * (1 - share) / share, 1);
  }
  line.finish();
}
