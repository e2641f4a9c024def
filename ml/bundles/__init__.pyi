from .bundle import MANIFEST as MANIFEST
from .bundle import MODEL_CARD as MODEL_CARD
from .bundle import SHIPPED as SHIPPED
from .bundle import Bundle as Bundle
from .bundle import file_hash as file_hash
from .bundle import load_bundle as load_bundle
from .manifest import Manifest as Manifest
from .seen import seen_by as seen_by
