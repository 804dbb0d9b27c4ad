"""From the name in `prepare.tiles.encoder` to a pinned ONNX encoder."""
