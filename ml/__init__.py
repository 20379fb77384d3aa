"""Export, models, run folders and publishing."""

import warnings

# PyG causes this on import, and users can do nothing about it.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
