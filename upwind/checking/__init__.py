"""`upwind check`: are the devices wired, alive and the right way round?"""
