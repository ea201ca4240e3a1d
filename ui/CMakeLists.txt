set(CMAKE_AUTOMOC ON)

# The shell knows no analysis; `app` hands it the pages.
file(GLOB sources CONFIGURE_DEPENDS benchmark/* common/* devices/* form/* plots/* shell/* tables/*)
warpfit_library(ui SOURCES ${sources}
    PUBLIC warpfit_benchmark warpfit_qt_options Qt6::Concurrent Qt6::Svg Qt6::Widgets
    PRIVATE warpfit_solvers QCustomPlotQt6::QCustomPlotQt6)
qt_add_resources(warpfit_ui icons PREFIX / BASE ../resources FILES ../resources/icons/warpfit.svg)
file(GLOB manual CONFIGURE_DEPENDS ../docs/*.md ../docs/images/*.png)
qt_add_resources(warpfit_ui manual PREFIX / BASE .. FILES ${manual})

file(GLOB sources CONFIGURE_DEPENDS curves/* localize/* power/* xpcs/*)
warpfit_library(pages SOURCES ${sources} PUBLIC warpfit_ui PRIVATE warpfit_curve_fit warpfit_localize warpfit_power warpfit_transform warpfit_xpcs)

target_link_libraries(warpfit_pages PRIVATE Qt6::PrintSupport) # for the same definitions as warpfit_ui
warpfit_share_headers(HEADERS <QtWidgets> <nlohmann/json.hpp> <stop_token> TARGETS warpfit_ui warpfit_pages)
# Even precompiled, Qt's headers cost each source more than its own code does.
set_target_properties(warpfit_ui warpfit_pages PROPERTIES UNITY_BUILD ${WARPFIT_UNITY})
