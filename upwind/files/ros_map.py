"""ROS occupancy maps: a YAML file that names an image."""

import warnings
from pathlib import Path
from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import ConfigDict, Field

from upwind.controller.errors import InputError
from upwind.controller.schema import Placement, Positive, Settings
from upwind.controller.settings import MAX_MAP_CELLS, OccupancyMap
from upwind.files.opening import require_on_disk
from upwind.files.yaml_file import read_yaml

UNKNOWN_GREY = 205  # what map savers write for unexplored cells


class _MapFile(Settings):
    model_config = ConfigDict(extra="ignore")

    image: str
    resolution: Positive
    origin: Placement
    negate: bool = False
    free_thresh: Annotated[float, Field(gt=0, le=1)] = 0.196


def read_ros_map(path: Path) -> OccupancyMap:
    """Cells that are occupied or unknown are not free."""
    header = read_yaml(path).validate(_MapFile)
    image_path = path.parent / header.image
    try:
        require_on_disk(image_path)
        # Pillow warns of a size that is refused here anyway.
        with warnings.catch_warnings(action="ignore"), Image.open(image_path) as image:
            if image.width * image.height > MAX_MAP_CELLS:
                raise ValueError(f"it has over {MAX_MAP_CELLS} cells")
            grey = np.asarray(image.convert("L"))[::-1]
    except InputError as error:
        raise InputError(f"{path}: image: {error}") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: image: cannot use {image_path}: {error}") from None
    occupancy = (grey if header.negate else 255 - grey) / 255
    # ROS 2 saves free_thresh: 0.25, by which its own grey for unexplored cells would count as free.
    free = (occupancy < header.free_thresh) & (grey != UNKNOWN_GREY)
    if not free.any():
        raise InputError(f"{path}: the map has no free cell; check negate and free_thresh")
    return OccupancyMap.of(free, header.resolution, header.origin)
