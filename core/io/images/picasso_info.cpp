#include "core/io/images/picasso_info.h"

#include "core/base/errors.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <yaml-cpp/yaml.h>

namespace warpfit {

PicassoInfo readPicassoInfo(const std::filesystem::path& path)
{
    PicassoInfo info;
    if (std::error_code ignored; !std::filesystem::exists(path, ignored))
        return info;
    try {
        for (const YAML::Node& document : YAML::LoadAll(InputFile(path).head(1 << 24))) {
            for (const auto& [key, value] : {std::pair("Pixelsize", &info.pixelNm),
                                             {"Width", &info.width},
                                             {"Height", &info.height},
                                             {"Frames", &info.frames}}) {
                if (!document.IsMap() || !document[key] || !document[key].IsScalar())
                    continue;
                if (const std::optional<double> number = parseNumber(document[key].Scalar());
                    number > 0.0 && number < 1e10)
                    *value = number;
            }
        }
    } catch (const YAML::Exception& error) {
        throw InputError({path.string(), error.mark.line + 1, error.mark.column + 1},
                         concat("this is not valid YAML: ", error.msg, "."));
    }
    return info;
}

} // namespace warpfit
