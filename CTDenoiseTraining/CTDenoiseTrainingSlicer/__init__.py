"""The Slicer side of CTDenoiseTraining. Its work is done by the command line, in a child process."""
