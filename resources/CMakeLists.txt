# Each example file becomes a string literal, for #include "examples/<name>.inc".
file(GLOB examples CONFIGURE_DEPENDS examples/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${examples})
foreach(example IN LISTS examples)
    cmake_path(GET example STEM name)
    file(READ ${example} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/examples/${name}.inc CONTENT "R\"yaml(@text@)yaml\"\n" @ONLY)
endforeach()
