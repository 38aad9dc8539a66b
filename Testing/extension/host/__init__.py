"""A stand-in for the Slicer application: the real MRML of slicer-core, under Qt as strict as PythonQt."""
