/* One wheel: quadrature counting and a speed loop. It touches no hardware. */
#ifndef UPWIND_WHEEL_H
#define UPWIND_WHEEL_H

#include <stdint.h>

/* Speed errors are in shares of full_speed and duties in shares of full duty, so gains suit most motors. */
typedef struct {
    float full_speed;     /* ticks/s at full duty */
    float kp;             /* duty per speed error */
    float ki;             /* duty per speed error, per second */
    float max_correction; /* duty; bounds the runaway that a dead or reversed encoder causes */
} upwind_gains;

/* Starts zeroed. */
typedef struct {
    uint32_t last_ticks;
    int16_t last_target;
    float integral; /* duty */
} upwind_speed_loop;

/* -1, 0 or 1 tick between two encoder states, each A * 2 + B. Positive when A leads. */
int8_t upwind_quadrature_step(uint8_t before, uint8_t after);

/* Duty from -1 to 1 for `target` ticks/s, `dt` > 0 s after the last call. Never against the target. */
float upwind_speed_loop_step(upwind_speed_loop *loop, const upwind_gains *gains, int16_t target,
                             uint32_t ticks, float dt);

#endif
