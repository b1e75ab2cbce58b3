"""From a config to the robot on its ports."""

from upwind.api import Controller
from upwind.config import Config
from upwind.controller.errors import InputError
from upwind.hardware.messages import Finding
from upwind.hardware.robot import SerialRobot


def serial_robot(
    config: Config, epoch: float, dry_run: bool = False, require_ports: bool = True
) -> SerialRobot:
    """Opens no port until it is entered."""
    with config.blamed():
        return SerialRobot(
            config.sensors,
            config.drivers(),
            config.base,
            config.robot,
            config.arena.origin,
            rate_hz=config.rate_hz,
            epoch=epoch,
            dry_run=dry_run,
            require_ports=require_ports,
        )


def finding_of(controller: Controller) -> Finding:
    goal = controller.way_home or controller.estimate
    return Finding(controller.status, (float(goal.x), float(goal.y), float(goal.radius95)) if goal else None)


def require_a_speed_limit(config: Config) -> None:
    if "max_speed" not in config.robot.model_fields_set:
        raise InputError(
            f"{config.file}: robot.max_speed: a real robot needs it, in m/s; there is no default"
        )


def check_drivable(config: Config, dry_run: bool) -> None:
    """Refuse a config that would do for a simulation, but leaves out what a real robot needs."""
    require_a_speed_limit(config)
    serial_robot(config, 0.0, dry_run)
    if config.robot.start is None and not config.measuring("pose"):
        raise InputError(f"{config.file}: robot.start: without a pose sensor, even a dry run needs it")
