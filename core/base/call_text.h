#pragma once

#include <string>
#include <vector>

namespace warpfit {

/// Text such as "student_t(3, 0, 1)", taken apart. The name is empty if the text has another form.
struct Call {
    std::string name;
    std::vector<double> arguments;

    [[nodiscard]] bool is(std::string_view function, std::size_t count) const
    {
        return name == function && arguments.size() == count;
    }
};

[[nodiscard]] Call parseCall(std::string written);

} // namespace warpfit
