"""Stands in for `Slicer --no-main-window --python-script SCRIPT -- ARGUMENTS`."""

import runpy
import sys

from Testing.extension.host import application

DID_NOT_EXIT = 99
IMPORTED_HEAVY_LIBRARY = 98

if __name__ == "__main__":
    application.start(main_window=False, module_folders=())
    sys.argv = sys.argv[1:]
    code = DID_NOT_EXIT  # Slicer itself would hang.
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as exit_request:
        code = exit_request.code
    sys.exit(IMPORTED_HEAVY_LIBRARY if {"torch", "itk", "astra"} & set(sys.modules) else code)
