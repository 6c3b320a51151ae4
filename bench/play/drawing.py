"""An animation's frames: the scene on the left, and the agent's values on the right."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

HEIGHT, MAX_SCENE_WIDTH, PANEL_WIDTH, MARGIN = 360, 640, 280, 14
BARS_TOP, BARS_BOTTOM, CURVE_TOP = 76, 266, 292
BAR_LEFT, BAR_RIGHT = 92, 204
INK, FAINT, CHOSEN, PAPER = "#222222", "#b8c0c8", "#0173b2", "#ffffff"
CELL_COLOURS = {"S": "#a8cbe8", "G": "#029e73", "T": "#d55e00", "#": "#444444", ".": "#dddddd"}


@dataclass(frozen=True)
class Moment:
    scene: Image.Image
    score: float
    values: np.ndarray
    action: int | None  # None after the last step


def scene(pixels: Any) -> Image.Image:
    image = Image.fromarray(np.asarray(pixels, np.uint8)).convert("RGB")
    zoom = min(HEIGHT / image.height, MAX_SCENE_WIDTH / image.width)
    size = max(1, round(image.width * zoom)), max(1, round(image.height * zoom))
    resampling = Image.Resampling.NEAREST if zoom > 1 else Image.Resampling.BOX
    return paletted(image.resize(size, resampling))


def grid(cells: Sequence[str], headings: int, state: int) -> Image.Image:
    side = max(3, min(HEIGHT // len(cells), MAX_SCENE_WIDTH // len(cells[0])))
    image = Image.new("RGB", (side * len(cells[0]), side * len(cells)))
    pen = ImageDraw.Draw(image)
    for row, column in np.ndindex(len(cells), len(cells[0])):
        box = column * side, row * side, (column + 1) * side, (row + 1) * side
        pen.rectangle(box, CELL_COLOURS[cells[row][column]], outline=PAPER)
    row, column, heading = map(int, np.unravel_index(state, (len(cells), len(cells[0]), headings)))
    centre = (column + 0.5) * side, (row + 0.5) * side
    if headings > 1:
        pen.regular_polygon((*centre, 0.4 * side), 3, rotation=-90 * heading, fill=CHOSEN)
    else:
        pen.circle(centre, 0.3 * side, CHOSEN)
    return scene(image)


def frames(moments: Sequence[Moment], names: Sequence[str], title: str) -> Iterator[Image.Image]:
    """The bars and the curve share one scale, from the episode's least value to its greatest."""
    values = np.concatenate([moment.values for moment in moments])
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    pitch = min(26, (BARS_BOTTOM - BARS_TOP) / len(names))
    font, small = ImageFont.load_default(14), ImageFont.load_default(max(6, min(12, pitch - 1)))

    def share(value: float) -> float:
        return (value - low) / (high - low) if high > low and np.isfinite(value) else 0.0

    curve = [
        (
            MARGIN + (PANEL_WIDTH - 2 * MARGIN) * step / max(1, len(moments) - 2),
            HEIGHT - MARGIN - (HEIGHT - MARGIN - CURVE_TOP) * share(moment.values.max()),
        )
        for step, moment in enumerate(moments[:-1])
    ]
    for step, moment in enumerate(moments):
        panel = Image.new("RGB", (PANEL_WIDTH, HEIGHT), PAPER)
        pen = ImageDraw.Draw(panel)
        pen.text((MARGIN, 10), title, INK, font)
        pen.text((MARGIN, 30), f"step {step}    return {moment.score:.5g}", INK, font)
        pen.text((MARGIN, 58), f"Q(s, a), from {low:.3g} to {high:.3g}", INK, small)
        for action, value in enumerate(moment.values):
            middle = BARS_TOP + (action + 0.5) * pitch
            is_chosen = action == moment.action
            right = BAR_LEFT + 1 + (BAR_RIGHT - BAR_LEFT) * share(value)
            bar = BAR_LEFT, middle - 0.35 * pitch, right, middle + 0.35 * pitch
            pen.rectangle(bar, CHOSEN if is_chosen else FAINT)
            colour = CHOSEN if is_chosen else INK
            pen.text((MARGIN, middle), names[action], colour, small, "lm")
            pen.text((PANEL_WIDTH - MARGIN, middle), f"{value:#.4g}", colour, small, "rm")
        pen.text((MARGIN, CURVE_TOP - 20), "max Q through the episode", INK, small)
        pen.line(curve, FAINT, width=2)
        pen.line(curve[: step + 1], CHOSEN, width=2)
        pen.circle(curve[min(step, len(curve) - 1)], 3, CHOSEN)
        width = moments[0].scene.width
        frame = Image.new("RGB", (width + PANEL_WIDTH, HEIGHT), PAPER)
        frame.paste(moment.scene, (0, (HEIGHT - moment.scene.height) // 2))
        frame.paste(panel, (width, 0))
        yield paletted(frame)


def paletted(image: Image.Image) -> Image.Image:
    """A byte a pixel, as a whole episode is held in memory."""
    return image.quantize(method=Image.Quantize.FASTOCTREE)
