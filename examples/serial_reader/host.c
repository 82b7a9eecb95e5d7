/* skintrack.h on a computer: reads frames from standard input, and prints the stick each time it changes.
 *     cc host.c -o reader && stty -F /dev/ttyUSB0 115200 raw && ./reader < /dev/ttyUSB0 */
#define _POSIX_C_SOURCE 200809L
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "skintrack.h"

static uint32_t millis(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)(now.tv_sec * 1000LL + now.tv_nsec / 1000000);
}

int main(void) {
    static skintrack reader;
    skintrack_stick shown = {0, 0};
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    for (;;) {
        uint8_t byte;
        if (poll(&input, 1, 2) > 0) {
            if (read(STDIN_FILENO, &byte, 1) != 1) break;
            skintrack_feed(&reader, byte, millis());
        }
        skintrack_stick stick = skintrack_steer(&reader, millis());
        if (stick.x != shown.x || stick.y != shown.y) {
            printf("%d %d\n", stick.x, stick.y);
            fflush(stdout);
            shown = stick;
        }
    }
    if (shown.x || shown.y) puts("0 0");
    return 0;
}
