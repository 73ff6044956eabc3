"""Pure batched tensor functions. Images are float N×3×H×W in [0, 1], masks N×1×H×W."""
