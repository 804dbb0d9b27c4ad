"""How closely a graph must follow its model. Apart from the builder, as onnx is slow to import."""

PARITY = 1e-6  # the most by which a graph's probability may differ from its model's
