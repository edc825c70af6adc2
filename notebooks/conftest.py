import os

# The kernels inherit this, so a request with no recording fails instead of reaching a model.
os.environ["AUTOSWARM_REPLAY_ONLY"] = "Record it with: python notebooks/record.py"
os.environ.pop("AUTOSWARM_LOCAL_STAND_IN", None)
