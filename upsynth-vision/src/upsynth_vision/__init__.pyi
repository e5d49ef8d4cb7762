from .generator import CONCEPTS as CONCEPTS
from .generator import HELD_OUT as HELD_OUT
from .generator import PROBLEMS as PROBLEMS
from .generator import generate as generate
from .reading import SUFFIXES as SUFFIXES
from .reading import parse as parse
from .scene import Scene as Scene
from .scene import Shape as Shape
