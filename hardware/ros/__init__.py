"""The ROS 2 node: a process of its own, which the I/O process treats as a device on a port.

Like firmware, it stops the base by itself when commands cease, and slow middleware delays no serial stop.
"""
