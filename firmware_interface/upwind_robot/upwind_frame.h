/* Framing: a header and a CRC, COBS-stuffed between zero bytes. Portable C99, no heap. */
#ifndef UPWIND_FRAME_H
#define UPWIND_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#define UPWIND_PROTOCOL_VERSION 1
#define UPWIND_BAUD 115200
#define UPWIND_MAX_FRAME 160     /* bytes between delimiters */
#define UPWIND_MAX_HOST_FRAME 32 /* the host's frames are short, and RAM is scarce */

typedef struct {
    uint8_t bytes[UPWIND_MAX_FRAME + 2];
    uint8_t length;
    uint8_t run_start; /* where the present COBS run's length goes */
    uint16_t crc;
} upwind_writer;

/* Starts zeroed. */
typedef struct {
    uint8_t bytes[UPWIND_MAX_HOST_FRAME];
    uint8_t length;
    bool overflowed;
} upwind_reader;

typedef struct {
    uint8_t type;
    uint16_t seq;
    const uint8_t *payload; /* valid until the reader's next byte */
    uint8_t payload_length;
} upwind_frame;

typedef enum { UPWIND_INCOMPLETE, UPWIND_REJECTED, UPWIND_RECEIVED } upwind_read_result;

/* After `end`, the writer's bytes are ready to send. The caller keeps within UPWIND_MAX_FRAME. */
void upwind_frame_begin(upwind_writer *writer, uint8_t type, uint16_t seq);
void upwind_frame_put(upwind_writer *writer, uint32_t value, uint8_t size);
void upwind_frame_end(upwind_writer *writer);

/* Fills in `frame` when it returns UPWIND_RECEIVED. */
upwind_read_result upwind_frame_read(upwind_reader *reader, uint8_t byte, upwind_frame *frame);
uint32_t upwind_little_endian(const uint8_t *bytes, uint8_t size);

#endif
