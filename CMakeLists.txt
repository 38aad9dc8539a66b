cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(CTDenoise)

# Where the repository is published. The catalogue needs it for the homepage, the icon and the screenshots.
set(CTDenoise_REPOSITORY "CTDenoise/CTDenoise" CACHE STRING "The repository on GitHub, as owner/name")
set(_raw "https://raw.githubusercontent.com/${CTDenoise_REPOSITORY}/main")

set(EXTENSION_HOMEPAGE "https://github.com/${CTDenoise_REPOSITORY}")
set(EXTENSION_CONTRIBUTORS "The CTDenoise developers")
set(EXTENSION_DESCRIPTION "Removes noise from low-dose CT, measures nodule contrast, exports DICOM, and trains on real noise.")
set(EXTENSION_ICONURL "${_raw}/Resources/CTDenoise.png")
set(EXTENSION_SCREENSHOTURLS "${_raw}/Resources/Screenshots/reading.png")
set(EXTENSION_DEPENDS "PyTorch")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(CTDenoise)
add_subdirectory(CTDenoiseTraining)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
