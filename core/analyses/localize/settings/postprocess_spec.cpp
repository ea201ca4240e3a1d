#include "core/analyses/localize/settings/postprocess_spec.h"

#include <algorithm>
#include <cmath>

namespace warpfit::localize {
namespace {

/// Whether a value that is one word or a list of them has `word`.
bool lists(const Settings& settings, const std::string& key, std::string_view word)
{
    const Node given = settings.value(key);
    return given.text == word || std::ranges::count(given.items, word, &Node::text) > 0;
}

void checkWords(const Settings& settings, const std::string& key)
{
    const Node* given = settings.root().find(key);
    if (!given)
        return;
    const Setting word{.key = key, .type = SettingType::Choice, .choices = settings.schema().find(key)->choices};
    for (const Node& item : given->isList() ? std::span(given->items) : std::span(given, 1))
        word.check(item);
}

RenderSpec renderSpecOf(const Settings& settings)
{
    checkWords(settings, "render.figure");
    checkWords(settings, "render.colour");
    RenderSpec render{.method = settings.choice<RenderMethod>("render.method"),
                      .pixelNm = settings.number("render.pixel_nm"),
                      .region = settings.located("render.region", settings.numbers("render.region")),
                      .colouring = {settings.placeOf("render.colour")},
                      .brightness = settings.number("render.brightness")};
    if (const Numbers& area = render.region.value; !area.empty() && (area[0] >= area[2] || area[1] >= area[3]))
        render.region.fail("must be [left, top, right, bottom] in nm, with right beyond left and bottom beyond top.");
    if (settings.has("render.colour"))
        render.colouring.value = settings.choice<Colouring>("render.colour");
    if (lists(settings, "render.figure", "png") || (settings.has("render.region") && !settings.has("render.figure")))
        render.figures.push_back(FigureFormat::Png);
    if (lists(settings, "render.figure", "pdf"))
        render.figures.push_back(FigureFormat::Pdf);
    return render;
}

} // namespace

PostprocessSpec postprocessSpecOf(const Settings& settings)
{
    checkWords(settings, "export");
    PostprocessSpec spec{.correctsDrift = settings.text("drift.method") == "auto",
                         .exports = settings.placeOf("export"),
                         .exportsPicasso = lists(settings, "export", "picasso"),
                         .exportsThunderstorm = lists(settings, "export", "thunderstorm")};
    for (const Entry& entry : entriesOf(settings.root().find("filter"))) {
        const std::string key = "filter." + entry.key;
        if (const std::array limits = settings.interval(key, {-HUGE_VAL, HUGE_VAL});
            !std::isinf(limits[0]) || !std::isinf(limits[1]))
            spec.filter[entry.key] = settings.located(key, limits);
    }
    if (settings.root().entry("link"))
        spec.maxGap = static_cast<int>(settings.integer("link.max_gap"));
    if (settings.root().entry("render"))
        spec.render = renderSpecOf(settings);
    return spec;
}

} // namespace warpfit::localize
