"""The Slicer side of the extension. It never imports torch, itk or astra: the engine runs in a child process."""
