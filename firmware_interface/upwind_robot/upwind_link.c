#include "upwind_link.h"

#include <string.h>

enum { HELLO = 0x01, TELEMETRY = 0x02, HELLO_REQUEST = 0x81, DRIVE = 0x82, STOP = 0x83 };
enum { FLAG_BUMPER = 1, FLAG_DRIVING = 2 };
enum { DRIVE_SIZE = 12 };

static void send_frame(upwind_link *link, upwind_writer *writer) {
    upwind_frame_end(writer);
    link->config.write(writer->bytes, writer->length);
}

static void send_hello(upwind_link *link) {
    const upwind_config *config = &link->config;
    upwind_writer writer;
    upwind_frame_begin(&writer, HELLO, link->next_seq++);
    upwind_frame_put(&writer, config->boot, 2);
    upwind_frame_put(&writer, config->period_ms, 2);
    upwind_frame_put(&writer, config->max_lifetime_ms, 2);
    for (uint8_t channel = 0; channel < config->channel_count; channel++) {
        const char *name = config->channel_names[channel];
        if (channel > 0) upwind_frame_put(&writer, ',', 1);
        for (uint8_t i = 0; i < UPWIND_MAX_NAME && name[i]; i++) {
            upwind_frame_put(&writer, (uint8_t)name[i], 1);
        }
    }
    send_frame(link, &writer);
    link->hello_wanted = false;
}

/* A time in the future reads as a huge age, so it is refused too. */
static bool is_within(uint32_t since_ms, uint16_t span_ms, uint32_t now_ms) {
    return (uint32_t)(now_ms - since_ms) < span_ms;
}

static bool in_force(upwind_link *link, uint32_t now_ms) {
    if (!is_within(link->issued_ms, link->lifetime_ms, now_ms)) link->driving = false;
    return link->driving;
}

static bool take_if_newest(upwind_link *link, uint16_t seq, uint32_t now_ms) {
    /* Once every earlier command has expired, any number will do: a restarted host counts afresh. */
    bool recent = link->has_newest && is_within(link->newest_taken_ms, link->config.max_lifetime_ms, now_ms);
    if (recent && (int16_t)(seq - link->newest_seq) <= 0) return false;
    link->has_newest = true;
    link->newest_seq = seq;
    link->newest_taken_ms = now_ms;
    return true;
}

static bool obey_drive(upwind_link *link, const upwind_frame *frame, uint32_t now_ms) {
    uint16_t boot = (uint16_t)upwind_little_endian(frame->payload, 2);
    uint32_t issued_ms = upwind_little_endian(frame->payload + 2, 4);
    uint16_t lifetime_ms = (uint16_t)upwind_little_endian(frame->payload + 6, 2);
    if (lifetime_ms > link->config.max_lifetime_ms) lifetime_ms = link->config.max_lifetime_ms;
    if (boot != link->config.boot || !is_within(issued_ms, lifetime_ms, now_ms)) return false;
    if (!take_if_newest(link, frame->seq, now_ms)) return false;
    link->driving = true;
    link->issued_ms = issued_ms;
    link->lifetime_ms = lifetime_ms;
    link->speed[UPWIND_LEFT] = (int16_t)upwind_little_endian(frame->payload + 8, 2);
    link->speed[UPWIND_RIGHT] = (int16_t)upwind_little_endian(frame->payload + 10, 2);
    return true;
}

static bool obey(upwind_link *link, const upwind_frame *frame, uint32_t now_ms) {
    if (frame->payload_length != (frame->type == DRIVE ? DRIVE_SIZE : 0)) return false;
    switch (frame->type) {
    case HELLO_REQUEST:
        link->hello_wanted = true;
        return true;
    case DRIVE:
        return obey_drive(link, frame, now_ms);
    case STOP:
        link->driving = false;
        take_if_newest(link, frame->seq, now_ms);
        return true;
    default:
        return false;
    }
}

void upwind_link_start(upwind_link *link, const upwind_config *config) {
    memset(link, 0, sizeof *link);
    link->config = *config;
    if (config->channel_count > UPWIND_MAX_CHANNELS) link->config.channel_count = UPWIND_MAX_CHANNELS;
    send_hello(link);
}

void upwind_link_receive(upwind_link *link, uint8_t byte, uint32_t now_ms) {
    upwind_frame frame;
    upwind_read_result result = upwind_frame_read(&link->reader, byte, &frame);
    if (result == UPWIND_INCOMPLETE) return;
    if (result == UPWIND_REJECTED || !obey(link, &frame, now_ms)) link->refused++;
}

void upwind_link_report(upwind_link *link, const upwind_readings *readings, uint32_t now_ms) {
    if (link->hello_wanted) send_hello(link);
    uint8_t flags = (readings->bumper ? FLAG_BUMPER : 0) | (in_force(link, now_ms) ? FLAG_DRIVING : 0);
    upwind_writer writer;
    upwind_frame_begin(&writer, TELEMETRY, link->next_seq++);
    upwind_frame_put(&writer, link->config.boot, 2);
    upwind_frame_put(&writer, now_ms, 4);
    upwind_frame_put(&writer, readings->ticks[UPWIND_LEFT], 4);
    upwind_frame_put(&writer, readings->ticks[UPWIND_RIGHT], 4);
    upwind_frame_put(&writer, link->refused, 2);
    upwind_frame_put(&writer, flags, 1);
    for (uint8_t channel = 0; channel < link->config.channel_count; channel++) {
        uint32_t bits;
        memcpy(&bits, &readings->gas[channel], sizeof bits);
        upwind_frame_put(&writer, bits, 4);
    }
    send_frame(link, &writer);
}

int16_t upwind_link_speed(upwind_link *link, uint8_t wheel, uint32_t now_ms) {
    return in_force(link, now_ms) ? link->speed[wheel] : 0;
}
