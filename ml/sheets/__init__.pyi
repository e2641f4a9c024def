from .reading import Layout as Layout
from .reading import Row as Row
from .reading import is_blank as is_blank
from .reading import read_rows as read_rows
from .reading import slug as slug
from .reading import tidy as tidy
from .times import parse_seconds as parse_seconds
