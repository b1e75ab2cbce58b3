/* The device's end of the link: hello, telemetry and commands that expire. It touches no hardware. */
#ifndef UPWIND_LINK_H
#define UPWIND_LINK_H

#include "upwind_frame.h"

#define UPWIND_MAX_CHANNELS 8
#define UPWIND_MAX_NAME 15

enum { UPWIND_LEFT, UPWIND_RIGHT, UPWIND_WHEELS };

typedef struct {
    void (*write)(const uint8_t *bytes, uint8_t length);
    const char *const *channel_names; /* distinct; letters, digits, '_' and '-' */
    uint8_t channel_count;
    uint16_t boot; /* must differ from the previous boot's */
    uint16_t period_ms;
    uint16_t max_lifetime_ms;
} upwind_config;

typedef struct {
    uint32_t ticks[UPWIND_WHEELS];  /* cumulative, forward positive; unsigned so that wrapping is defined */
    float gas[UPWIND_MAX_CHANNELS]; /* NAN where invalid */
    bool bumper;
} upwind_readings;

typedef struct {
    upwind_config config;
    upwind_reader reader;
    uint16_t next_seq;
    uint16_t refused;
    bool hello_wanted;

    bool has_newest;
    uint16_t newest_seq;
    uint32_t newest_taken_ms;

    bool driving;
    uint32_t issued_ms;
    uint16_t lifetime_ms;
    int16_t speed[UPWIND_WHEELS];
} upwind_link;

/* Sends the boot hello. */
void upwind_link_start(upwind_link *link, const upwind_config *config);

/* Never writes, so a flood of requests cannot stall the caller. */
void upwind_link_receive(upwind_link *link, uint8_t byte, uint32_t now_ms);

/* Sends telemetry, after a hello if the host asked for one. Call it once a period. */
void upwind_link_report(upwind_link *link, const upwind_readings *readings, uint32_t now_ms);

/* The speed in force (ticks/s): zero at boot, after a stop and on expiry. */
int16_t upwind_link_speed(upwind_link *link, uint8_t wheel, uint32_t now_ms);

#endif
