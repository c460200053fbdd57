"""The true geometry of shapes, as kernels see it. Nothing here knows about joints."""
