"""Classes looked up by name: the built-in ones, and those that other packages add by entry points."""

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar, cast

from upwind.controller.errors import InputError, suggest
from upwind.controller.schema import Named

T = TypeVar("T")


class Registry(Generic[T]):
    """Maps names to `module:Class`, imported on demand. Each class has a `Settings` model as attribute."""

    def __init__(self, noun: str, group: str, built_in: dict[str, str]) -> None:
        self._noun = noun
        self._group = group
        self.built_in = built_in

    def names(self) -> list[str]:
        return sorted({*self.built_in, *entry_points(group=self._group).names})

    def load(self, name: str) -> type[T]:
        if name in self.built_in:
            return cast(type[T], resolve_name(self.built_in[name]))
        for entry in entry_points(group=self._group, name=name):
            try:
                loaded = entry.load()
                loaded.Settings.model_fields  # noqa: B018
            except Exception as error:  # importing runs the other package's code
                raise InputError(
                    f"the {self._noun} '{name}' cannot be loaded from {entry.value}: "
                    f"{type(error).__name__}: {error}"
                ) from error
            if lacking := sorted(getattr(loaded, "__abstractmethods__", ())):
                raise InputError(
                    f"the {self._noun} '{name}' ({entry.value}) must define {', '.join(lacking)}"
                )
            return cast(type[T], loaded)
        raise InputError(f"unknown {self._noun} '{name}'; {suggest(name, self.names())}")

    def settings(self, choice: Named) -> Any:
        """The chosen class's own validated settings."""
        return cast(Any, self.load(choice.name)).Settings.model_validate(choice.options)

    def resolve(self, choice: Named) -> Named:
        """The choice with every default written out, as a log must keep it."""
        return Named(name=choice.name, **self.settings(choice).model_dump(mode="json"))
