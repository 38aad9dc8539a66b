"""Running a model over slices. Needs only torch and numpy arrays, no file formats."""
