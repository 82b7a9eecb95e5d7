/* Reads skintrack's serial frames on a microcontroller. C99 or C++, with no allocation.
 * Start from a zeroed `skintrack`, give it every byte, and call skintrack_steer at every turn of the main loop. */
#ifndef SKINTRACK_H
#define SKINTRACK_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SKINTRACK_TIMEOUT_MS 150
#define SKINTRACK_FRAME 16
#define SKINTRACK_DRIVE 7   /* valid, armed and fresh */
#define SKINTRACK_FACE 0x5B /* the second sync byte of a face frame */

typedef enum { SKINTRACK_DISARMED, SKINTRACK_PAUSED, SKINTRACK_DRIVING } skintrack_mode;

typedef struct {
    int16_t x, y; /* -1000 to 1000: the user's right, and forward */
} skintrack_stick;

typedef struct {
    bool valid;         /* if not, all the rest is 0 */
    bool has_pose;      /* false while the daemon follows a blob */
    int16_t x, y;       /* -1000 to 1000: rightwards and upwards in the picture */
    int16_t size;       /* the face's width, in thousandths of the picture's */
    int16_t yaw, pitch; /* hundredths of a degree: towards the picture's right, and up */
} skintrack_face;

typedef struct {
    uint8_t bytes[SKINTRACK_FRAME]; /* the last that came: a frame is found wherever it starts */
    uint16_t seq;
    uint32_t heard_ms;
    bool driving; /* false at the start and after any stop, until the user is at neutral */
    skintrack_stick stick;
    bool face_due; /* a new drive frame has come, so a face frame after it is no repeat */
    uint32_t face_ms;
    skintrack_face face;
    skintrack_mode mode;
} skintrack;

static inline uint16_t skintrack_word(const uint8_t *low) { return (uint16_t)(low[0] | (uint16_t)low[1] << 8); }

/* CRC-16/CCITT-FALSE */
static inline uint16_t skintrack_crc(const uint8_t *bytes, uint8_t count) {
    uint16_t crc = 0xFFFF;
    while (count--) {
        crc ^= (uint16_t)((uint16_t)*bytes++ << 8);
        for (uint8_t bit = 0; bit < 8; bit++) crc = (uint16_t)(crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1);
    }
    return crc;
}

/* What to drive by: (0, 0) unless good frames keep coming. */
static inline skintrack_stick skintrack_steer(skintrack *reader, uint32_t now_ms) {
    const skintrack_stick stop = {0, 0};
    if ((uint32_t)(now_ms - reader->heard_ms) >= SKINTRACK_TIMEOUT_MS) reader->driving = false;
    return reader->driving ? reader->stick : stop;
}

/* The user's face, whatever the mode. It is not valid unless good frames keep coming. */
static inline skintrack_face skintrack_get_face(skintrack *reader, uint32_t now_ms) {
    if ((uint32_t)(now_ms - reader->face_ms) >= SKINTRACK_TIMEOUT_MS) {
        memset(&reader->face, 0, sizeof reader->face);
        reader->mode = SKINTRACK_DISARMED;
    }
    return reader->face;
}

/* To show, never to drive by. Silence counts as disarmed. */
static inline skintrack_mode skintrack_get_mode(skintrack *reader, uint32_t now_ms) {
    skintrack_get_face(reader, now_ms);
    return reader->mode;
}

static inline void skintrack_read_face(skintrack *reader, const uint8_t *frame, uint32_t now_ms) {
    if (!reader->face_due || frame[2] > SKINTRACK_DRIVING) return;
    reader->face_due = false;
    reader->face_ms = now_ms;
    reader->mode = (skintrack_mode)frame[2];
    reader->face.valid = (frame[3] & 1) != 0;
    reader->face.has_pose = (frame[3] & 8) != 0;
    reader->face.x = (int16_t)skintrack_word(frame + 4);
    reader->face.y = (int16_t)skintrack_word(frame + 6);
    reader->face.size = (int16_t)skintrack_word(frame + 8);
    reader->face.yaw = (int16_t)skintrack_word(frame + 10);
    reader->face.pitch = (int16_t)skintrack_word(frame + 12);
}

static inline void skintrack_read_drive(skintrack *reader, const uint8_t *frame, uint32_t now_ms) {
    reader->face_due = skintrack_word(frame + 4) != reader->seq;
    if (!(frame[3] & 1)) memset(&reader->face, 0, sizeof reader->face);
    if (!frame[3] && !reader->face_due) reader->mode = SKINTRACK_DISARMED; /* a stop frame */

    skintrack_steer(reader, now_ms); /* notices a time-out that has passed unseen */
    if ((frame[3] & SKINTRACK_DRIVE) != SKINTRACK_DRIVE) {
        reader->driving = false;
    } else if (skintrack_word(frame + 4) != reader->seq) { /* a repeated frame does not put off the time-out */
        reader->heard_ms = now_ms;
        reader->stick.x = (int16_t)skintrack_word(frame + 6);
        reader->stick.y = (int16_t)skintrack_word(frame + 8);
        if (reader->stick.x == 0 && reader->stick.y == 0) reader->driving = true;
    }
    reader->seq = skintrack_word(frame + 4);
}

static inline void skintrack_feed(skintrack *reader, uint8_t byte, uint32_t now_ms) {
    uint8_t *frame = reader->bytes;
    memmove(frame, frame + 1, SKINTRACK_FRAME - 1);
    frame[SKINTRACK_FRAME - 1] = byte;
    if (frame[0] != 0xA5 || skintrack_crc(frame + 2, 12) != skintrack_word(frame + 14)) return;
    if (frame[1] == 0x5A && frame[2] == 1) skintrack_read_drive(reader, frame, now_ms);
    if (frame[1] == SKINTRACK_FACE) skintrack_read_face(reader, frame, now_ms);
}

#endif
