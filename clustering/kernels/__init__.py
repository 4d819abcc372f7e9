"""What the kernels stand on: arrays, their compiler, and two containers that live in arrays."""
