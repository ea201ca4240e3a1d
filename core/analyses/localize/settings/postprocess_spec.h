#pragma once

#include "core/analyses/localize/postprocess/render.h"
#include "core/analyses/localize/settings/spot_spec.h"

namespace warpfit::localize {

struct RenderSpec {
    RenderMethod method = RenderMethod::Gaussian;
    double pixelNm = 0;
    std::vector<FigureFormat> figures;
    Located<Numbers> region; ///< of the figures: left, top, right and bottom in nm; empty for the whole field
    Located<std::optional<Colouring>> colouring;
    double brightness = 1;
};

/// What follows the fit, and can be redone without it.
struct PostprocessSpec {
    bool correctsDrift = false;
    std::optional<int> maxGap; ///< the dark frames within a blink, if spots are linked
    std::map<std::string, Located<std::array<double, 2>>> filter; ///< by column; an open end is infinite
    std::optional<RenderSpec> render;
    SettingPlace exports;
    bool exportsPicasso = false;
    bool exportsThunderstorm = false;
};

/// Throws InputError.
[[nodiscard]] PostprocessSpec postprocessSpecOf(const Settings& settings);

} // namespace warpfit::localize
