from .gpu import gpu_failure as gpu_failure
from .gpu import gpu_obstacle as gpu_obstacle
from .model import Device as Device
from .model import Model as Model
from .model import choose_device as choose_device
from .model import load_model as load_model
