/* A simulated ATmega328P wired to two motors with encoders, a gas sensor and a bumper.
 *
 *   simavr_robot FIRMWARE.elf
 *
 * Input lines, each answered with one line:
 *   run MS xHEX   send bytes and let time pass; answers  xHEX LEFT_DUTY RIGHT_DUTY LEFT_TICKS RIGHT_TICKS
 *                 with the bytes received, the mean duty seen on the pins and the wheels' true positions
 *   gas MV, bumper 0|1, jam 0|1 (hold the wheels), hang 0|1 (1: with interrupts off)
 */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>

#define CPU_HZ 16000000
#define STEP_CYCLES 80
#define BYTE_CYCLES (CPU_HZ / 10000)
/* Unlike the sketch's estimate, and with friction, so that only feedback reaches the right speed. */
#define FULL_SPEED 3600.0 /* ticks/s */
#define FRICTION 200.0    /* ticks/s */
#define MOTOR_LAG 0.06    /* s */
#define BUMPER_PIN 12

static struct wheel {
    int pwm, forward, backward, a, b;
    double speed, position, duty_sum;
} wheels[2] = {{.pwm = 5, .forward = 8, .backward = 9, .a = 2, .b = 3},
               {.pwm = 6, .forward = 10, .backward = 11, .a = 4, .b = 7}};

static avr_t *avr;
static FILE *answers;
static avr_irq_t *pins[14];
static int jammed;

static char port_of(int pin) { return pin < 8 ? 'D' : 'B'; }

/* An undriven pin reads low, as with the pull-downs that the manual asks for. */
static int output(int pin) {
    enum { DDRB = 0x24, DDRD = 0x2A };
    return (avr->data[pin < 8 ? DDRD : DDRB] >> pin % 8 & 1) && (pins[pin]->value & 1);
}

/* Declared external, or simavr lets the internal pull-up win at each write to the port. */
static void set_input(int pin, int level) {
    static avr_ioport_external_t ports[2];
    avr_ioport_external_t *port = &ports[pin / 8];
    int mask = 1 << pin % 8;
    if ((port->mask & mask) && !!(port->value & mask) == level) return;
    port->name = port_of(pin);
    port->mask |= mask;
    port->value = level ? port->value | mask : port->value & ~mask;
    avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL(port_of(pin)), port);
    avr_raise_irq(pins[pin], level);
}

static void turn(struct wheel *wheel, double dt) {
    int drive = output(wheel->pwm) * (output(wheel->forward) - output(wheel->backward));
    wheel->duty_sum += drive * dt;
    wheel->speed += (drive * FULL_SPEED - wheel->speed) * dt / MOTOR_LAG;
    wheel->speed -= copysign(fmin(fabs(wheel->speed), FRICTION * dt / MOTOR_LAG), wheel->speed);
    if (jammed) wheel->speed = 0;
    wheel->position += wheel->speed * dt;
    int phase = (long)floor(wheel->position) & 3;
    set_input(wheel->a, phase == 1 || phase == 2);
    set_input(wheel->b, phase >= 2);
}

static void on_serial_byte(avr_irq_t *irq, uint32_t byte, void *unused) { fprintf(answers, "%02x", byte); }

static void run(int ms, const char *hex) {
    long next_byte = 0, total = (long)ms * (CPU_HZ / 1000), done = 0;
    fputc('x', answers);
    while (done < total) {
        unsigned byte;
        if (done >= next_byte && sscanf(hex, "%2x", &byte) == 1) {
            avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), byte);
            hex += 2;
            next_byte = done + BYTE_CYCLES;
        }
        long cycles = 0;
        while (cycles < STEP_CYCLES) {
            avr_cycle_count_t before = avr->cycle;
            int state = avr_run(avr);
            if (state == cpu_Crashed || state == cpu_Done) _exit(1);
            if (avr->cycle > before) cycles += avr->cycle - before;
        }
        done += cycles;
        for (int i = 0; i < 2; i++) turn(&wheels[i], (double)cycles / CPU_HZ);
    }
    for (int i = 0; i < 2; i++) {
        fprintf(answers, " %g", wheels[i].duty_sum * 1000 / ms);
        wheels[i].duty_sum = 0;
    }
    for (int i = 0; i < 2; i++) fprintf(answers, " %.0f", floor(wheels[i].position));
}

/* Jumps to an endless loop in unused flash. */
static void hang(int interrupts_off) {
    const uint8_t code[] = {interrupts_off ? 0xF8 : 0x78, 0x94, 0xFF, 0xCF}; /* cli or sei; rjmp to itself */
    avr->pc = 0x7000;
    memcpy(avr->flash + avr->pc, code, sizeof code);
}

int main(int argc, char **argv) {
    /* simavr prints its own notes on standard output. */
    answers = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);

    static elf_firmware_t firmware;
    if (argc != 2 || elf_read_firmware(argv[1], &firmware) != 0) return 1;
    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    avr_load_firmware(avr, &firmware);
    avr->frequency = CPU_HZ;
    avr->vcc = avr->avcc = avr->aref = 5000;
    uint32_t no_sleep_or_echo = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_sleep_or_echo);
    avr_irq_t *serial_out = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT);
    avr_irq_register_notify(serial_out, on_serial_byte, NULL);
    for (int pin = 0; pin < 14; pin++) {
        pins[pin] = avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(port_of(pin)), pin % 8);
    }
    set_input(BUMPER_PIN, 1);

    char verb[16], hex[1024];
    int value;
    while (scanf("%15s %d", verb, &value) == 2) {
        if (!strcmp(verb, "run") && scanf("%1023s", hex) == 1) {
            run(value, hex + 1);
        } else if (!strcmp(verb, "gas")) {
            avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0), value);
        } else if (!strcmp(verb, "bumper")) {
            set_input(BUMPER_PIN, !value);
        } else if (!strcmp(verb, "jam")) {
            jammed = value;
        } else if (!strcmp(verb, "hang")) {
            hang(value);
        } else {
            return 1;
        }
        fputc('\n', answers);
        fflush(answers);
    }
    return 0;
}
