from .capsule.cc_clear import CLIP_S as CLIP_S
from .capsule.curve import BAND_EDGES as BAND_EDGES
from .capsule.curve import grades as grades
from .colonoscopy.bbps import unscored as unscored
from .corrections import correct as correct
from .ranking import worst_frames as worst_frames
from .segments import Landmarks as Landmarks
from .tracks import counted_places as counted_places
