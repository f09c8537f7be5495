"""The options that only `train` has. Each field is the command-line option of the same name."""

from typing import NamedTuple

CLASSIFICATION, REGRESSION = TASKS = "classification", "regression"
HIDDEN = 64, 64


class Settings(NamedTuple):
    y: str | None = None
    x: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    task: str | None = None
    hidden: tuple[int, ...] = HIDDEN
    activation: str | None = None
    weight_decay: float | None = None
    validation: float | None = None
    patience: int | None = None
    backprop: bool = False

    @property
    def columns(self) -> list[str]:
        """Those that it names."""
        return [*self.x, *self.ignore] if self.y is None else [self.y, *self.x, *self.ignore]
