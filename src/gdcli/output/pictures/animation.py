"""A figure as a GIF, with the step and the values beneath it."""

import math
from typing import IO, Any

import matplotlib.figure
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from gdcli.output.pictures.artists import Moving, colour_of, draw
from gdcli.output.pictures.figure import NEUTRAL, Figure
from gdcli.output.plain import printable, shortened

_FRAMES = 64
_LINE, _FIELD = 0.4, 2.1  # inches: of the readout, and of each number in it
_LONGEST_NAME = 16


def animate(
    sheet: matplotlib.figure.Figure, figure: Figure, moving: list[Moving], file: IO[bytes]
) -> None:
    """The first steps one by one, then ever more at a time, over a background drawn once."""
    canvas: Any = FigureCanvasAgg(sheet)
    for each in moving:
        each.artist.set_visible(False)
    canvas.draw()
    background = canvas.copy_from_bbox(sheet.bbox)
    cycles = np.unique(np.concatenate([each.layer.cycles for each in moving] or [[-1]]))
    frames = []
    for index in np.unique(np.geomspace(1, len(cycles), _FRAMES).round().astype(int)) - 1:
        canvas.restore_region(background)
        for axes, panel, layer, _ in moving:
            artist = draw(axes, layer.at(cycles[index]), panel)
            sheet.draw_artist(artist)
            artist.remove()
        pixels = [canvas.buffer_rgba(), *_strip(sheet, readout(figure, cycles[index]))]
        frames.append(Image.fromarray(np.vstack(pixels)[..., :3]))
    both_ends = Image.fromarray(np.vstack([np.array(frames[0]), np.array(frames[-1])]))
    palette = both_ends.quantize(255, Image.Quantize.MEDIANCUT)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [max(500 - 40 * index, 100) for index in range(len(rest))] + [2_000]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def readout(figure: Figure, cycle: float) -> list[tuple[str, int]]:
    """Each text, with its series."""
    texts = [(_time(figure.clock, cycle), NEUTRAL)] if figure.clock else []
    for each in figure.readouts:
        name, value = shortened(printable(each.name), _LONGEST_NAME), each.at(cycle)
        texts.append((f"{name} = {value:.5g}", each.series))
    return texts


def _time(clock: str, cycle: float) -> str:
    if cycle == -1:
        return "start"
    if clock == "rate":
        return f"rate {cycle:g}"
    whole = math.ceil(cycle)
    return f"{clock} {whole:,}" + (f", {1 + cycle - whole:.0%}" if cycle < whole else "")


def _strip(sheet: matplotlib.figure.Figure, texts: list[tuple[str, int]]) -> list[Any]:
    """Its pixels, if there is anything to say. Each text keeps its place from frame to frame."""
    if not texts:
        return []
    columns = min(int(sheet.get_figwidth() / _FIELD), len(texts))
    lines = math.ceil(len(texts) / columns)
    size = sheet.get_figwidth(), _LINE * lines
    strip = matplotlib.figure.Figure(size, sheet.dpi, facecolor="#f3f3f3")
    for place, (text, series) in enumerate(texts):
        line, column = divmod(place, columns)
        x, y = 0.03 + 0.95 * column / columns, 1 - (line + 0.5) / lines
        strip.text(x, y, text, color=colour_of(series), va="center", fontweight="bold")
    canvas: Any = FigureCanvasAgg(strip)
    canvas.draw()
    return [canvas.buffer_rgba()]
