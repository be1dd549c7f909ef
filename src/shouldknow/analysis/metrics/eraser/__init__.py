"""The ERASER benchmark (DeYoung et al., 2020): its results format and its measures."""
