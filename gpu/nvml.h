#pragma once

#include "core/engine/devices/hardware.h"

namespace warpfit::gpu {

/// NVIDIA's management library, which reads a card without making a context on it. It comes with the driver, so it is
/// loaded by name, and may be missing.
class Nvml {
public:
    Nvml();
    ~Nvml();
    Nvml(const Nvml&) = delete;
    Nvml& operator=(const Nvml&) = delete;

    /// What starting the library said of the driver.
    [[nodiscard]] DriverState driver() const { return m_driver; }
    [[nodiscard]] std::optional<std::string> driverVersion() const;
    /// Every card of the driver, with fresh readings, in an order that is not CUDA's.
    [[nodiscard]] std::vector<GpuInfo> cards() const;

private:
    /// Calls one of the library's functions, and returns its status.
    template <class... Arguments>
    int call(const char* name, Arguments... arguments) const;
    template <class... Arguments>
    [[nodiscard]] std::optional<std::string> text(const char* name, Arguments... arguments) const;
    [[nodiscard]] GpuInfo read(void* card) const;

    void* m_library;
    DriverState m_driver = DriverState::Missing;
};

} // namespace warpfit::gpu
