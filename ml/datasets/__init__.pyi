from .frame import Split as Split
from .ratings import rater_name as rater_name
from .ratings import read_for_fitting as read_for_fitting
from .reading import read_sources as read_sources
