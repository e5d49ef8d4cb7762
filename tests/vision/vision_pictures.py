"""Pictures with known contents, drawn and saved by Pillow alone."""

import io

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFilter, ImageOps


def regular(sides):
    return np.exp(2j * np.pi * np.arange(sides) / sides)


CLOSED = {
    "circle": regular(90),
    "triangle": regular(3),
    "square": regular(4),
    "pentagon": regular(5),
    "hexagon": regular(6),
    "star": regular(10) * np.tile([1, 0.5], 5),
    "ellipse": regular(90).real + 0.6j * regular(90).imag,
    "oblong": np.array([-0.85 - 0.5j, 0.85 - 0.5j, 0.85 + 0.5j, -0.85 + 0.5j]),
    "boot": np.array([-0.5 - 0.85j, 0.1 - 0.85j, 0.1 + 0.2j, 0.7 + 0.2j, 0.7 + 0.7j, -0.5 + 0.7j]),
}
OPEN = {
    "line": np.array([-1, 1 + 0j]),
    "arc": regular(90)[:50],
    "zigzag": np.array([-0.9 + 0.4j, -0.4 - 0.4j, 0.4j, 0.4 - 0.4j, 0.9 + 0.4j]),
    "hook": np.array([-0.4 - 0.9j, -0.4 + 0.7j, 0.5 + 0.7j, 0.5 + 0.2j]),
}


class Sheet:
    """Places are given as if the side were 128. A smooth sheet is drawn larger, and reduced."""

    def __init__(self, side=128, stroke=1, smooth=False):
        self.factor = 3 if smooth else 1
        self.zoom, self.stroke = side * self.factor / 128, stroke * self.factor
        self.canvas = Image.new("RGB", (side * self.factor,) * 2, "white")

    def add(self, name, place, size, turn=0, mirrored=False, fill=None, line="black"):
        curve = (CLOSED | OPEN)[name]
        curve = (-curve.conj() if mirrored else curve) * size * np.exp(1j * np.radians(turn)) + place
        points = [(round(point.real), round(point.imag)) for point in (curve + 0.5 + 0.5j) * self.zoom - 0.5 - 0.5j]
        pen = ImageDraw.Draw(self.canvas)
        if fill:
            pen.polygon(points, fill=fill)
        if line:
            pen.line(points + points[:2] * (name in CLOSED), fill=line, width=self.stroke, joint="curve")
        return self

    def image(self):
        return self.canvas.reduce(self.factor)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def enlarged(image, factor=4, how=Image.Resampling.BICUBIC):
    return image.resize((round(image.width * factor), round(image.height * factor)), how)


def cut_out(grey, colour):
    image = Image.new("RGBA", grey.size, colour)
    image.putalpha(ImageOps.invert(grey))
    return image


def sideways(grey):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(grey.transpose(Image.Transpose.ROTATE_90), "JPEG", quality=90, exif=exif)


def photographed(grey):
    """Soft, noisy, yellowish, and lit from one corner."""
    levels = np.asarray(enlarged(grey).filter(ImageFilter.GaussianBlur(0.8))) * 0.8 + 40
    y, x = np.indices(levels.shape) / len(levels)
    light = (1 - 0.3 * x**2 - 0.2 * y)[..., None] * [1, 0.96, 0.85]
    noisy = levels[..., None] * light + np.random.default_rng(0).normal(0, 5, light.shape)
    return saved(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), "JPEG", quality=80)


def scanned(grey):
    """With the lid's shadow along one edge, and dust."""
    page = enlarged(grey)
    ImageDraw.Draw(page).rectangle((0, 0, 1, page.height), fill=60)
    ImageDraw.Draw(page).point(np.random.default_rng(0).integers(page.width, size=60).tolist(), fill=0)
    return saved(page, "TIFF", compression="tiff_lzw")


def deep(grey, top, kind):
    return Image.fromarray((np.asarray(grey) / 255 * top).astype(kind))


FORMS = {
    "one-bit.bmp": lambda grey: saved(grey.convert("1"), "BMP"),
    "fax.tif": lambda grey: saved(grey.convert("1"), "TIFF", compression="group4"),
    "plain.pgm": lambda grey: saved(grey, "PPM"),
    "white-on-black.png": lambda grey: saved(ImageOps.invert(grey)),
    "faint.png": lambda grey: saved(ImageOps.colorize(grey, "#dddddd", "white")),
    "red-on-green.png": lambda grey: saved(ImageOps.colorize(grey, "#ff0000", "#008200")),
    "palette.gif": lambda grey: saved(ImageOps.colorize(grey, "navy", "wheat"), "GIF"),
    "transparent.png": lambda grey: saved(cut_out(grey, "black")),
    "white-on-transparent.png": lambda grey: saved(cut_out(grey, "white")),
    "grey-alpha.png": lambda grey: saved(cut_out(grey, "black").convert("LA")),
    "transparent.gif": lambda grey: saved(cut_out(grey, "black"), "GIF"),
    "sixteen-bit.png": lambda grey: saved(deep(grey, 65535, np.uint16)),
    "twelve-bit.tif": lambda grey: saved(deep(grey, 4095, ">u2"), "TIFF"),
    "float.tif": lambda grey: saved(deep(grey, 1, np.float32), "TIFF"),
    "lab.tif": lambda grey: saved(grey.convert("RGB").convert("LAB"), "TIFF"),
    "cmyk.jpg": lambda grey: saved(grey.convert("CMYK"), "JPEG", quality=90),
    "lossy.webp": lambda grey: saved(grey, "WEBP"),
    "lossy.avif": lambda grey: saved(grey, "AVIF", speed=10, max_threads=1),
    "coarse.jpg": lambda grey: saved(grey, "JPEG", quality=50),
    "blue-on-cream.jpg": lambda grey: saved(ImageOps.colorize(grey, "#1e3ca0", "#faf5e1"), "JPEG"),
    "sideways.jpg": sideways,
    "blocky.png": lambda grey: saved(enlarged(grey, 3, Image.Resampling.NEAREST)),
    "smooth.png": lambda grey: saved(enlarged(grey)),
    "uneven.png": lambda grey: saved(enlarged(grey, 2.3, Image.Resampling.BILINEAR)),
    "huge.png": lambda grey: saved(enlarged(grey, 12)),
    "photo.jpg": photographed,
    "scan.tif": scanned,
}
"""Ways to save a grey picture of black lines on white."""
