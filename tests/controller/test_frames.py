import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from upwind.controller.perception.frames import apparent_wind, compose, drive_arc, true_wind
from upwind.controller.perception.motion import Track
from upwind.controller.samples import Command, Pose

small = st.floats(-3, 3)
triples = st.tuples(small, small, small)


@given(small, small, triples, triples, triples)
def test_apparent_wind_is_the_air_less_the_differentiated_mount(u, v, pose, velocity, mount):
    def mount_at(t):
        x, y, yaw = np.add(pose, t * np.array(velocity))
        return complex(x, y) + complex(*mount[:2]) * np.exp(1j * yaw)

    own = (mount_at(1e-6) - mount_at(-1e-6)) / 2e-6
    felt = (complex(u, v) - own) * np.exp(-1j * (pose[2] + mount[2]))
    assert apparent_wind(u, v, pose[2], velocity, mount) == pytest.approx((felt.real, felt.imag), abs=1e-6)
    assert true_wind(felt.real, felt.imag, pose[2], velocity, mount) == pytest.approx((u, v), abs=1e-6)


@given(triples, small, small)
def test_an_arc_matches_numerical_integration(start, v, w):
    def motion(_, state):
        return v * math.cos(state[2]), v * math.sin(state[2]), w

    end = solve_ivp(motion, (0, 1.5), start, rtol=1e-9, atol=1e-9).y[:, -1]
    assert drive_arc(start, Command(v, w), 1.5) == pytest.approx(end, abs=1e-5)


def test_left_of_a_robot_facing_north_is_west():
    assert compose((1, 1, math.pi / 2), (0, 2, 0)) == pytest.approx((-1, 1, math.pi / 2))


def test_track_interpolates_yaw_the_short_way_round():
    track = Track()
    track.add(Pose(0, 0, 0, 3.0))
    track.add(Pose(1, 2, 0, -3.0))
    assert track.at(0.5) == pytest.approx((1, 0, math.pi))
    assert track.velocity(0.5) == pytest.approx((2, 0, math.tau - 6))
    assert track.knows(1.5, within_s=1)
    assert not track.knows(3, within_s=1)
