import math
import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from upwind.firmware_interface import (
    MAX_CHANNELS,
    MAX_FRAME_BYTES,
    Decoder,
    Drive,
    Encoder,
    Frame,
    Hello,
    HelloRequest,
    Stop,
    Telemetry,
    encode,
)

u16, u32 = st.integers(0, 2**16 - 1), st.integers(0, 2**32 - 1)
i16, i32 = st.integers(-(2**15), 2**15 - 1), st.integers(-(2**31), 2**31 - 1)
names = st.lists(st.text("aZ09_-", min_size=1, max_size=15), max_size=MAX_CHANNELS, unique=True).map(tuple)
reading = st.none() | st.floats(width=32, allow_nan=False, allow_infinity=False)
gas = st.lists(reading, max_size=MAX_CHANNELS).map(tuple)
messages = st.one_of(
    st.builds(Hello, u16, u16, u16, names),
    st.builds(Telemetry, u16, u32, i32, i32, gas, st.booleans(), st.booleans(), u16),
    st.builds(Drive, u16, u32, u16, i16, i16),
    st.sampled_from([HelloRequest(), Stop()]),
)
frames = st.builds(Frame, u16, messages)
garbage = st.binary(max_size=30) | st.binary(min_size=MAX_FRAME_BYTES, max_size=400)


def crc_by_long_division(body):
    """The remainder modulo x^16 + x^12 + x^5 + 1, with the first 16 bits inverted."""
    dividend = int.from_bytes(body, "big") << 16 ^ 0xFFFF << 8 * len(body)
    while dividend.bit_length() > 16:
        dividend ^= 0x11021 << dividend.bit_length() - 17
    return dividend


def frame_by_hand(body):
    """Frames `body` the way the manual says: each zero gives way to the distance to the next."""
    plain = bytearray(b"\0" + body + crc_by_long_division(body).to_bytes(2, "little") + b"\0")
    for zero, following in pairwise([i for i, byte in enumerate(plain) if byte == 0]):
        plain[zero] = following - zero
    return b"\0" + plain


def test_the_reference_crc_gives_the_catalogued_check_value():
    assert crc_by_long_division(b"123456789") == 0x29B1


@pytest.mark.parametrize(
    ("message", "body"),
    [
        (Hello(7, 20, 500, ("a", "bc")), "01 01 0201 0700 1400 f401 612c6263"),
        (
            Telemetry(7, 1000, 1, -2, (1.5, None), bumper=True, refused=3),
            "01 02 0201 0700 e8030000 01000000 feffffff 0300 01 0000c03f 0000c07f",
        ),
        (HelloRequest(), "01 81 0201"),
        (Drive(7, 1000, 300, 100, -200), "01 82 0201 0700 e8030000 2c01 6400 38ff"),
        (Stop(), "01 83 0201"),
    ],
)
def test_bytes_follow_the_documented_layout(message, body):
    assert encode(message, 0x0102) == frame_by_hand(bytes.fromhex(body))


@given(frames)
def test_round_trip(frame):
    wire = encode(frame.message, frame.seq)
    assert Decoder().feed(wire) == [frame]
    assert wire.count(0) == 2


@given(st.lists(st.tuples(garbage, frames), max_size=5), st.lists(st.integers(0, 1000)))
def test_garbage_costs_no_frame_and_any_split_decodes_alike(parts, cuts):
    stream = b"".join(noise + encode(frame.message, frame.seq) for noise, frame in parts)
    whole, split = Decoder(), Decoder()
    pieces = [stream[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    expected = [frame for _, frame in parts]
    assert whole.feed(stream) == expected
    assert [frame for piece in pieces for frame in split.feed(piece)] == expected
    assert split.rejected == whole.rejected >= sum(any(noise) for noise, _ in parts)


def test_no_flipped_bit_or_truncation_gets_through():
    wire = encode(Telemetry(7, 1000, 1, -2, (1.5, None)), 5)
    flipped = [(int.from_bytes(wire) ^ 1 << bit).to_bytes(len(wire)) for bit in range(8, 8 * len(wire) - 8)]
    truncated = [wire[:end] for end in range(2, len(wire) - 1)]
    for damaged in flipped + truncated:
        decoder = Decoder()
        assert decoder.feed(damaged + encode(Stop(), 6)) == [Frame(6, Stop())]
        assert decoder.rejected > 0


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("", id="no header"),
        pytest.param("01 7f 0000", id="unknown type"),
        pytest.param("01 83 0000 01", id="stop with a payload"),
        pytest.param("01 82 0000 0700", id="short drive"),
        pytest.param("01 01 0000 0700 1400 f401 612c61", id="repeated name"),
        pytest.param("01 01 0000 0700 1400 f401 ff", id="name not ASCII"),
        pytest.param("01 02 0000" + "00" * 19, id="half a reading"),
        pytest.param("01 02 0000" + "00" * (17 + 4 * 9), id="nine readings"),
    ],
)
def test_an_intact_frame_that_makes_no_sense_is_rejected(body):
    decoder = Decoder()
    assert decoder.feed(frame_by_hand(bytes.fromhex(body))) == []
    assert decoder.rejected == 1


def test_another_version_is_rejected_and_named():
    decoder = Decoder()
    assert decoder.feed(frame_by_hand(bytes.fromhex("02 83 0000"))) == []
    assert (decoder.rejected, decoder.foreign_version) == (1, 2)
    decoder.feed(encode(Stop(), 0))
    assert decoder.foreign_version is None


def test_text_without_delimiters_is_counted_and_not_kept():
    decoder = Decoder()
    tracemalloc.start()
    for _ in range(2000):
        decoder.feed(b"gas=512\r\n" * 10)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000
    assert decoder.rejected == 1


def test_readings_that_are_not_finite_are_absent():
    (frame,) = Decoder().feed(encode(Telemetry(0, 0, 0, 0, (math.nan, -math.inf, 0.0)), 0))
    assert frame.message.gas == (None, None, 0.0)


def test_encoder_numbers_frames_across_the_wrap():
    encoder = Encoder(first_seq=65535)
    assert [frame.seq for frame in Decoder().feed(encoder.encode(Stop()) + encoder.encode(Stop()))] == [
        65535,
        0,
    ]


@pytest.mark.parametrize("message", [Drive(0, 0, 300, 40000, 0), Telemetry(0, 0, 0, 0, (1e39,))])
def test_a_field_that_does_not_fit_is_refused(message):
    with pytest.raises(ValueError, match="cannot encode"):
        encode(message, 0)


@pytest.mark.parametrize("channels", [("",), ("a,b",), ("x" * 16,), ("a", "a"), tuple("abcdefghi")])
def test_bad_channel_names_are_refused(channels):
    with pytest.raises(ValueError, match="channel name"):
        Hello(0, 20, 500, channels)
