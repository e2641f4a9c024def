from .bowel import draw_colon as draw_colon
from .studies import capsule_frames as capsule_frames
from .studies import colonoscopy_frames as colonoscopy_frames
from .tracks import track_of as track_of
