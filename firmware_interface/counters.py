"""Arithmetic on counters that wrap: sequence numbers, device time and encoder ticks."""


def unsigned(value: int, bits: int) -> int:
    return value % (1 << bits)


def signed(value: int, bits: int) -> int:
    """`value` in two's complement. Of a difference, this is the short way round the counter."""
    half = 1 << (bits - 1)
    return unsigned(value + half, bits) - half
