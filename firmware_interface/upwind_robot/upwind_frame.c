#include "upwind_frame.h"

#define HEADER_SIZE 4
#define CRC_SIZE 2
#define CRC_START 0xFFFFu

/* CRC-16/CCITT-FALSE. */
static uint16_t crc_update(uint16_t crc, uint8_t byte) {
    crc ^= (uint16_t)((uint16_t)byte << 8);
    for (uint8_t bit = 0; bit < 8; bit++) {
        crc = (uint16_t)((crc & 0x8000u) ? (crc << 1) ^ 0x1021 : crc << 1);
    }
    return crc;
}

static void end_run(upwind_writer *writer) {
    writer->bytes[writer->run_start] = (uint8_t)(writer->length - writer->run_start);
    writer->run_start = writer->length;
    writer->bytes[writer->length++] = 0; /* becomes the next run's length, or stays as the delimiter */
}

void upwind_frame_begin(upwind_writer *writer, uint8_t type, uint16_t seq) {
    writer->bytes[0] = 0;
    writer->run_start = 1;
    writer->length = 2;
    writer->crc = CRC_START;
    upwind_frame_put(writer, UPWIND_PROTOCOL_VERSION, 1);
    upwind_frame_put(writer, type, 1);
    upwind_frame_put(writer, seq, 2);
}

void upwind_frame_put(upwind_writer *writer, uint32_t value, uint8_t size) {
    for (; size > 0; size--, value >>= 8) {
        uint8_t byte = (uint8_t)value;
        writer->crc = crc_update(writer->crc, byte);
        if (byte == 0) {
            end_run(writer);
        } else {
            writer->bytes[writer->length++] = byte;
        }
    }
}

void upwind_frame_end(upwind_writer *writer) {
    upwind_frame_put(writer, writer->crc, CRC_SIZE);
    end_run(writer);
}

uint32_t upwind_little_endian(const uint8_t *bytes, uint8_t size) {
    uint32_t value = 0;
    while (size > 0) value = value << 8 | bytes[--size];
    return value;
}

/* Unstuffs in place, so the plain frame starts at bytes + 1. */
static bool parse(uint8_t *bytes, uint8_t length, upwind_frame *frame) {
    if (length < 1 + HEADER_SIZE + CRC_SIZE) return false;
    for (uint8_t at = 0; at < length;) {
        uint8_t run = bytes[at];
        if (run > length - at) return false;
        bytes[at] = 0;
        at = (uint8_t)(at + run);
    }
    const uint8_t *body = bytes + 1;
    uint8_t body_length = (uint8_t)(length - 1 - CRC_SIZE);
    uint16_t crc = CRC_START;
    for (uint8_t i = 0; i < body_length; i++) crc = crc_update(crc, body[i]);
    if (crc != upwind_little_endian(body + body_length, CRC_SIZE)) return false;
    if (body[0] != UPWIND_PROTOCOL_VERSION) return false;
    frame->type = body[1];
    frame->seq = (uint16_t)upwind_little_endian(body + 2, 2);
    frame->payload = body + HEADER_SIZE;
    frame->payload_length = (uint8_t)(body_length - HEADER_SIZE);
    return true;
}

upwind_read_result upwind_frame_read(upwind_reader *reader, uint8_t byte, upwind_frame *frame) {
    if (byte != 0) {
        if (reader->length < sizeof reader->bytes) {
            reader->bytes[reader->length++] = byte;
        } else {
            reader->overflowed = true;
        }
        return UPWIND_INCOMPLETE;
    }
    if (reader->length == 0) return UPWIND_INCOMPLETE;
    bool good = !reader->overflowed && parse(reader->bytes, reader->length, frame);
    reader->length = 0;
    reader->overflowed = false;
    return good ? UPWIND_RECEIVED : UPWIND_REJECTED;
}
