#include "core/base/errors.h"

#include "core/base/text.h"

#include <utility>

namespace warpfit {

std::string Place::text() const
{
    return line > 0 ? concat(source, ":", line, column > 0 ? concat(":", column) : "") : source;
}

InputError::InputError(Place place, std::string cause, std::string key)
    : std::runtime_error(concat(place.text(), ": ", cause)), m_place(std::move(place)), m_cause(std::move(cause)),
      m_key(std::move(key))
{
}

} // namespace warpfit
