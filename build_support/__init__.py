"""Turns Google's face models into ONNX while oculet's wheel is built. Nothing here is installed."""
