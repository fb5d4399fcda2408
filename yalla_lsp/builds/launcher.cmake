# Written by `yalla setup`. A project or a preset may set CMAKE_CXX_COMPILER_LAUNCHER itself,
# most often to ccache, so the launcher is put ahead of whatever each target ends up with.

function(_yalla_add_launcher directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_property(launchers TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
    if(NOT launchers MATCHES "yalla-cc")
      set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
        "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/yalla-cc" ${launchers})
    endif()
  endforeach()
  get_property(subdirectories DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(subdirectory ${subdirectories})
    _yalla_add_launcher("${subdirectory}")
  endforeach()
endfunction()

if(NOT CMAKE_VERSION VERSION_LESS 3.19)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _yalla_add_launcher "${CMAKE_SOURCE_DIR}")
endif()
