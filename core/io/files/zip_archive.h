#pragma once

#include "core/base/errors.h"

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

struct zip;

namespace warpfit {

/// A zip file, for one thread at a time. Every failure is an InputError.
class ZipArchive {
public:
    explicit ZipArchive(const std::filesystem::path& path);
    /// Of a file's bytes, which must outlive it.
    ZipArchive(std::string_view bytes, Place file);

    /// Their names, in the archive's order.
    [[nodiscard]] std::vector<std::string> members() const;
    /// A member's name as the archive has it, in upper or lower case. Nothing if there is none.
    [[nodiscard]] std::optional<std::string> spellingOf(const std::string& member) const;
    /// Unpacked. Nothing if there is no such member.
    [[nodiscard]] std::optional<std::uint64_t> sizeOf(const std::string& member) const;
    /// Hands a member to `take` part by part, until that returns false. Reaching the end checks its size and CRC.
    void read(const std::string& member, const std::function<bool(std::string_view)>& take) const;
    /// Up to `length` bytes from a member's start.
    [[nodiscard]] std::string head(const std::string& member, std::size_t length) const;

private:
    ZipArchive(Place file, zip* opened);

    Place m_place;
    std::unique_ptr<zip, void (*)(zip*)> m_zip;
};

} // namespace warpfit
