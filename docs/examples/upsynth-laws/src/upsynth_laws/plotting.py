"""Plots each curve's measured points, and the fitted formula through them, as an SVG picture for the report."""

import numpy as np

from upsynth import Picture, Section, hookimpl
from upsynth_laws.language import predict

WIDTH, HEIGHT, MARGIN = 180, 120, 10
LINE_POINTS = 80


@hookimpl
def upsynth_view(model):
    pictures = [plot(model, curve, hidden) for curve, hidden in zip(model.observations, model.inputs, strict=True)]
    return [Section("Each group's points and curve", [pictures])]


def plot(model, curve, hidden):
    """Returns the picture of one curve. `hidden` holds its parameters, and under "x" the values to evaluate at."""
    xs, ys = curve.value
    line_xs = np.linspace(min(xs), max(xs), LINE_POINTS)
    line_ys = np.nan_to_num(predict(model, hidden | {"x": line_xs}))

    def to_pixels(plotted_xs, plotted_ys):
        across = MARGIN + (WIDTH - 2 * MARGIN) * (np.array(plotted_xs) - min(xs)) / (np.ptp(xs) or 1)
        down = HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * (np.array(plotted_ys) - min(ys)) / (np.ptp(ys) or 1)
        return zip(across, down.clip(-HEIGHT, 2 * HEIGHT), strict=True)

    dots = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="gray"/>' for x, y in to_pixels(xs, ys))
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in to_pixels(line_xs, line_ys))
    shapes = f'{dots}<polyline points="{line}" fill="none" stroke="royalblue"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}">{shapes}</svg>'
    return Picture(svg.encode(), "image/svg+xml", f"{curve.name}: x {span(xs)}, y {span(ys)}")


def span(values):
    """Returns "LOW to HIGH", with enough digits to show three of the difference."""
    low, high = min(values), max(values)
    extra_digits = int(np.log10(max(abs(low), abs(high)) / (high - low)).clip(0)) if high > low else 0
    return f"{low:.{3 + extra_digits}g} to {high:.{3 + extra_digits}g}"
