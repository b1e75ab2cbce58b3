/* The C core on the host, with a pseudo-terminal for its serial port.
 *
 *   pty_board PORT_FD BOOT [CHANNEL...]
 *
 * Each input line is one period:  NOW_MS BYTES_TO_READ LEFT_TICKS RIGHT_TICKS BUMPER [GAS...]
 * and is answered with:           LEFT_SPEED RIGHT_SPEED BYTES_WRITTEN
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "upwind_link.h"

static int port;
static int written;

static void write_port(const uint8_t *bytes, uint8_t length) {
    if (write(port, bytes, length) != length) exit(1);
    written += length;
}

int main(int argc, char **argv) {
    port = atoi(argv[1]);
    upwind_config config = {write_port, (const char *const *)argv + 3, argc - 3, atoi(argv[2]), 20, 500};
    upwind_link link;
    upwind_link_start(&link, &config);

    upwind_readings readings;
    uint32_t now_ms;
    int to_read, bumper;
    while (scanf("%" SCNu32 " %d %" SCNu32 " %" SCNu32 " %d", &now_ms, &to_read, &readings.ticks[UPWIND_LEFT],
                 &readings.ticks[UPWIND_RIGHT], &bumper) == 5) {
        readings.bumper = bumper;
        for (int i = 0; i < config.channel_count; i++) {
            if (scanf("%f", &readings.gas[i]) != 1) return 1;
        }
        for (uint8_t byte; to_read > 0; to_read--) {
            if (read(port, &byte, 1) != 1) return 1;
            upwind_link_receive(&link, byte, now_ms);
        }
        upwind_link_report(&link, &readings, now_ms);
        printf("%d %d %d\n", upwind_link_speed(&link, UPWIND_LEFT, now_ms),
               upwind_link_speed(&link, UPWIND_RIGHT, now_ms), written);
        fflush(stdout);
        written = 0;
    }
    return 0;
}
