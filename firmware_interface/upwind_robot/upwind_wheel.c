#include "upwind_wheel.h"

static float clamp(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

int8_t upwind_quadrature_step(uint8_t before, uint8_t after) {
    /* Forward runs 0, 2, 3, 1. If both lines changed, an edge was missed and the direction is unknown. */
    static const int8_t steps[4][4] = {{0, -1, 1, 0}, {1, 0, 0, -1}, {-1, 0, 0, 1}, {0, 1, -1, 0}};
    return steps[before][after];
}

float upwind_speed_loop_step(upwind_speed_loop *loop, const upwind_gains *gains, int16_t target,
                             uint32_t ticks, float dt) {
    float speed = (float)(int32_t)(ticks - loop->last_ticks) / dt;
    /* What was learnt about friction applies to one direction only. */
    if ((int32_t)target * loop->last_target <= 0) loop->integral = 0;
    loop->last_ticks = ticks;
    loop->last_target = target;
    if (target == 0) return 0;

    float limit = gains->max_correction;
    float error = (target - speed) / gains->full_speed;
    loop->integral = clamp(loop->integral + gains->ki * error * dt, -limit, limit);
    float duty = target / gains->full_speed + clamp(gains->kp * error + loop->integral, -limit, limit);
    return target > 0 ? clamp(duty, 0, 1) : clamp(duty, -1, 0);
}
