#pragma once

#include "core/base/errors.h"
#include "core/io/data/table.h"

namespace warpfit::tables {

/// Decodes the lines of a JCAMP-DX block, in which a letter may stand for a first digit with its sign (SQZ), for that
/// of a difference from the value before (DIF), or for that of a count of repeats (DUP).
class JcampNumbers {
public:
    /// With `hasAbscissas`, each line starts with an x that is only a check. `most` is how many values there should be.
    JcampNumbers(bool hasAbscissas, std::size_t most) : m_hasAbscissas(hasAbscissas), m_most(most) {}

    /// Throws an InputError at `place`.
    void addLine(std::string_view line, const Place& place);
    /// NaN for `?`. It stops growing soon after `most`.
    [[nodiscard]] const Numbers& values() const { return m_values; }

private:
    bool m_hasAbscissas;
    std::size_t m_most;
    Numbers m_values;
    bool m_endsInDifference = false; ///< so that the next line starts with the same value again
};

} // namespace warpfit::tables
