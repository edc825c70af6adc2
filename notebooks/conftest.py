import atexit
import os
import tempfile

# The kernels inherit this, so a request with no recording fails instead of reaching a model.
os.environ["AUTOSWARM_REPLAY_ONLY"] = "Record it with: python notebooks/record.py"
# A review would otherwise bring back the answers of an earlier run.
_scratch = tempfile.TemporaryDirectory()
atexit.register(_scratch.cleanup)
os.environ["AUTOSWARM_CACHE_DIR"] = _scratch.name
os.environ.pop("AUTOSWARM_LOCAL_STAND_IN", None)
