"""Small models that run in this process, on the CPU.
They need `supportpilot[local]`, so this is imported only where that is installed."""

import os

# ONNX Runtime reports its use to its maker, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
