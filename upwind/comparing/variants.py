"""What is compared: every config, with every swept value, under every policy."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from upwind.config import Config, listed, load_config
from upwind.controller.errors import InputError
from upwind.files.yaml_file import parse_yaml

MAX_VARIANTS = 1000


class Variant(NamedTuple):
    scenario: str  # variants of one scenario meet the same sites, seed by seed
    policy: str
    config: Config

    @property
    def label(self) -> str:
        return f"{self.scenario} under {self.policy}"


def list_variants(
    configs: Sequence[str | Path], policies: Sequence[str], sweeps: Sequence[str], overrides: Sequence[str]
) -> list[Variant]:
    """A policy reads `name` or `name:key=value,key=value`. A sweep reads `key.path=value,value`."""
    swept = [_sweep_values(sweep) for sweep in listed(sweeps)]
    choices = itertools.product(
        dict.fromkeys(listed(configs)), itertools.product(*swept), dict.fromkeys(listed(policies) or [""])
    )
    combinations = list(itertools.islice(choices, MAX_VARIANTS + 1))
    if len(combinations) > MAX_VARIANTS:
        raise InputError(f"these configs, sweeps and policies make over {MAX_VARIANTS} combinations")
    variants = []
    for source, values, policy in combinations:
        name = policy.partition(":")[0]
        config = load_config(source, [*listed(overrides), *values], policy)
        if name and config.policy.name != name:
            raise InputError(f"--policy {name}: a --set or --sweep replaces it with '{config.policy.name}'")
        variants.append(Variant(" ".join([str(source), *values]), policy or config.policy.name, config))
    return variants


def _sweep_values(sweep: str) -> list[str]:
    key, _, text = sweep.partition("=")
    values = parse_yaml(f"[{text}]", f"--sweep {sweep}").data
    if not values:
        raise InputError(f"--sweep {sweep}: write it as key.path=value,value")
    written = (
        yaml.safe_dump([value], default_flow_style=True, width=10**6).strip()[1:-1] for value in values
    )
    return [f"{key}={value}" for value in dict.fromkeys(written)]
