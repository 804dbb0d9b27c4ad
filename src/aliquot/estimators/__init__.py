"""What any fitted step or model may use: the ONNX builder, and notes on degenerate input."""
