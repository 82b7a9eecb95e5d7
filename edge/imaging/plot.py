"""The little of a chart that `explain` needs. A plotting library would add 80 MB to every installation."""

from collections.abc import Iterable
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

Point = tuple[float, float]

SIZE = 600, 560  # pixels of the whole chart
PLOT_BOX = 72, 40, 576, 408  # of the part within the axes: left, top, right and bottom
FONT_SIZE = 14
LINE_HEIGHT = 21  # of the legend
FINE = 2  # Pillow's shapes have jagged edges, so all is drawn at this many times the size and then reduced


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    ticks: tuple[float, ...]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


class Plot:
    """Points are in the units of the axes, and radii and widths in pixels."""

    def __init__(self, title: str, across: Axis, up: Axis) -> None:
        self._title, self._across, self._up = title, across, up
        left, top, right, bottom = PLOT_BOX
        self._area = Image.new("RGB", (FINE * (right - left), FINE * (bottom - top)), "white")
        self._pen = ImageDraw.Draw(self._area)
        self._legend: list[tuple[str, str]] = []

    def line(self, points: Iterable[Point], colour: str, width: int = 2) -> None:
        self._pen.line([self._place(point) for point in points], colour, FINE * width, "curve")

    def polygon(self, points: Iterable[Point], colour: str) -> None:
        self._pen.polygon([self._place(point) for point in points], colour)

    def dot(self, point: Point, radius: float, colour: str) -> None:
        self._pen.circle(self._place(point), FINE * radius, colour)

    def note(self, text: str, colour: str = "white") -> None:
        """Add a line to the legend."""
        self._legend.append((text, colour))

    def image(self) -> Image.Image:
        image, font = Image.new("RGB", SIZE, "white"), ImageFont.load_default(FONT_SIZE)
        pen, (left, top, right, bottom) = ImageDraw.Draw(image), PLOT_BOX
        upright = Image.new("RGB", (bottom - top, LINE_HEIGHT), "white")
        ImageDraw.Draw(upright).text((upright.width / 2, 0), self._up.name, "black", font, "ma")
        image.paste(upright.transpose(Image.Transpose.ROTATE_90), (left - 60, top))
        image.paste(self._area.reduce(FINE), (left, top))
        pen.rectangle(PLOT_BOX, outline="black")
        pen.text(((left + right) / 2, top - 8), self._title, "black", ImageFont.load_default(FONT_SIZE + 3), "md")
        pen.text(((left + right) / 2, bottom + 27), self._across.name, "black", font, "ma")
        for tick in self._across.ticks:
            x = left + (right - left) * self._across.share(tick)
            pen.line((x, bottom, x, bottom + 4), "black")
            pen.text((x, bottom + 7), f"{tick:.1f}", "black", font, "ma")
        for tick in self._up.ticks:
            y = bottom - (bottom - top) * self._up.share(tick)
            pen.line((left - 4, y, left, y), "black")
            pen.text((left - 8, y), f"{tick:.1f}", "black", font, "rm")
        for index, (text, colour) in enumerate(self._legend):
            y = bottom + 68 + index * LINE_HEIGHT
            pen.line((left, y, left + 16, y), colour, 6)
            pen.text((left + 24, y), text, "black", font, "lm")
        return image

    def _place(self, point: Point) -> Point:
        return self._area.width * self._across.share(point[0]), self._area.height * (1 - self._up.share(point[1]))
