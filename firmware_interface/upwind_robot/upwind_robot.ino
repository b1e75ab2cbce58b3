// Reference firmware for upwind on an Arduino Uno or Nano (ATmega328P). Wiring: docs/firmware.md.
//
// A Nano with the old bootloader does not come back from a watchdog reset until its power is cycled.
// Pins float during any reset, so fit a pull-down resistor to each PWM pin.

#include <Arduino.h>
#include <avr/eeprom.h>
#include <avr/wdt.h>
#include <util/atomic.h>

extern "C" {
#include "upwind_link.h"
#include "upwind_wheel.h"
}

// ---- Your robot ----

// Names are distinct, of up to 15 letters, digits, '_' or '-'.
const char *const GAS_NAMES[] = {"nose"};
const uint8_t GAS_PINS[] = {A0};
// ADC counts. A divider reaches a rail only when it is open or shorted, so that reading is sent as absent.
const int GAS_VALID_MIN = 1;
const int GAS_VALID_MAX = 1022;
const uint8_t GAS_SAMPLES = 4;  // averaged into each reading; about 0.1 ms each

// Left, then right. If a wheel turns backwards, swap its two direction pins; if it counts backwards, A and B.
const uint8_t PWM_PINS[] = {5, 6};
const uint8_t FORWARD_PINS[] = {8, 10};
const uint8_t BACKWARD_PINS[] = {9, 11};
const uint8_t ENCODER_A_PINS[] = {2, 4};  // any pins but A6 and A7; all four edges of a cycle count
const uint8_t ENCODER_B_PINS[] = {3, 7};
const uint8_t BUMPER_PIN = 12;  // normally open switches to ground

const upwind_gains GAINS = {
    4000,  // full_speed: ticks/s at full duty. Measure yours.
    0.6,   // kp
    6.0,   // ki, 1/s
    0.3,   // max_correction
};

const uint16_t PERIOD_MS = 20;         // telemetry and the speed loop; keep it well below the watchdog's
const uint16_t MAX_LIFETIME_MS = 500;  // no command lasts longer, whatever the host asks
const uint8_t WATCHDOG_TIMEOUT = WDTO_120MS;
uint16_t *const BOOT_NUMBER_IN_EEPROM = (uint16_t *)0;  // two bytes, rewritten at each boot

// ---- Nothing below needs changing ----

const uint8_t GAS_COUNT = sizeof GAS_PINS / sizeof *GAS_PINS;
static_assert(GAS_COUNT == sizeof GAS_NAMES / sizeof *GAS_NAMES, "give each gas pin one name");
static_assert(GAS_COUNT <= UPWIND_MAX_CHANNELS, "too many gas channels");

// digitalRead is too slow for the encoder interrupt.
struct FastInput {
    volatile uint8_t *port;
    uint8_t mask;

    void begin(int pin) {
        pinMode(pin, INPUT_PULLUP);
        port = portInputRegister(digitalPinToPort(pin));
        mask = digitalPinToBitMask(pin);
        *digitalPinToPCMSK(pin) |= bit(digitalPinToPCMSKbit(pin));
        *digitalPinToPCICR(pin) |= bit(digitalPinToPCICRbit(pin));
    }

    bool high() const { return *port & mask; }
};

struct Encoder {
    FastInput a, b;
    uint8_t state;
    volatile uint32_t ticks;

    uint8_t read() const { return a.high() * 2 + b.high(); }

    void update() {
        uint8_t before = state;
        state = read();
        if (state != before) ticks += upwind_quadrature_step(before, state);
    }
};

upwind_link host;
upwind_readings readings;
upwind_speed_loop speed_loops[UPWIND_WHEELS];
Encoder encoders[UPWIND_WHEELS];
uint32_t last_period_ms;

ISR(PCINT0_vect) {
    encoders[UPWIND_LEFT].update();
    encoders[UPWIND_RIGHT].update();
}
ISR(PCINT1_vect, ISR_ALIASOF(PCINT0_vect));
ISR(PCINT2_vect, ISR_ALIASOF(PCINT0_vect));

void write_serial(const uint8_t *bytes, uint8_t length) {
    Serial.write(bytes, length);
}

void set_motor(uint8_t wheel, float duty) {
    digitalWrite(FORWARD_PINS[wheel], duty > 0);
    digitalWrite(BACKWARD_PINS[wheel], duty < 0);
    analogWrite(PWM_PINS[wheel], (int)(fabs(duty) * 255 + 0.5));
}

float read_gas(uint8_t pin) {
    analogRead(pin);  // discarded: the ADC still holds some of the previous channel's charge
    float sum = 0;
    for (uint8_t i = 0; i < GAS_SAMPLES; i++) {
        int counts = analogRead(pin);
        if (counts < GAS_VALID_MIN || counts > GAS_VALID_MAX) return NAN;
        sum += counts;
    }
    return sum / GAS_SAMPLES;
}

uint16_t next_boot_number() {
    uint16_t boot = eeprom_read_word(BOOT_NUMBER_IN_EEPROM) + 1;
    eeprom_update_word(BOOT_NUMBER_IN_EEPROM, boot);
    return boot;
}

void run_period(uint32_t now_ms) {
    float dt = (now_ms - last_period_ms) / 1000.0;
    last_period_ms = now_ms;
    for (uint8_t wheel = 0; wheel < UPWIND_WHEELS; wheel++) {
        ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { readings.ticks[wheel] = encoders[wheel].ticks; }
        int16_t target = upwind_link_speed(&host, wheel, now_ms);
        float duty = upwind_speed_loop_step(&speed_loops[wheel], &GAINS, target, readings.ticks[wheel], dt);
        set_motor(wheel, duty);
    }
    for (uint8_t i = 0; i < GAS_COUNT; i++) readings.gas[i] = read_gas(GAS_PINS[i]);
    upwind_link_report(&host, &readings, now_ms);
    readings.bumper = false;
}

void setup() {
    // First: after a watchdog reset the watchdog is still running, at its shortest timeout.
    MCUSR = 0;
    wdt_disable();
    wdt_enable(WATCHDOG_TIMEOUT);

    for (uint8_t wheel = 0; wheel < UPWIND_WHEELS; wheel++) {
        set_motor(wheel, 0);
        pinMode(FORWARD_PINS[wheel], OUTPUT);
        pinMode(BACKWARD_PINS[wheel], OUTPUT);
    }
    noInterrupts();  // the interrupt reads both encoders, so both must be ready
    for (uint8_t wheel = 0; wheel < UPWIND_WHEELS; wheel++) {
        encoders[wheel].a.begin(ENCODER_A_PINS[wheel]);
        encoders[wheel].b.begin(ENCODER_B_PINS[wheel]);
        encoders[wheel].state = encoders[wheel].read();
    }
    interrupts();
    pinMode(BUMPER_PIN, INPUT_PULLUP);

    Serial.begin(UPWIND_BAUD);
    uint16_t boot = next_boot_number();
    upwind_config config = {write_serial, GAS_NAMES, GAS_COUNT, boot, PERIOD_MS, MAX_LIFETIME_MS};
    upwind_link_start(&host, &config);
}

void loop() {
    for (int waiting = Serial.available(); waiting > 0; waiting--) {
        upwind_link_receive(&host, Serial.read(), millis());
    }
    if (digitalRead(BUMPER_PIN) == LOW) readings.bumper = true;

    uint32_t now_ms = millis();
    if (now_ms - last_period_ms >= PERIOD_MS) {
        run_period(now_ms);
        // Only here, so that a stopped millis(), which would keep a command alive, also resets the board.
        wdt_reset();
    }
    // Stops do not wait for the next period.
    for (uint8_t wheel = 0; wheel < UPWIND_WHEELS; wheel++) {
        if (upwind_link_speed(&host, wheel, now_ms) == 0) set_motor(wheel, 0);
    }
}
