#pragma once

#include <stdexcept>
#include <string>

namespace warpfit {

/// Where something was written: a file, or a name such as "--set", and a position from 1 (0 if there is none).
struct Place {
    std::string source;
    int line = 0;
    int column = 0;

    /// "job.yaml:7:26"
    [[nodiscard]] std::string text() const;
};

/// A bad job or bad data. `what()` is "place: cause".
class InputError : public std::runtime_error {
public:
    InputError(Place place, std::string cause, std::string key = {});

    [[nodiscard]] const Place& place() const { return m_place; }
    [[nodiscard]] const std::string& cause() const { return m_cause; }
    /// The dotted job key at fault, if there is one.
    [[nodiscard]] const std::string& key() const { return m_key; }

private:
    Place m_place;
    std::string m_cause;
    std::string m_key;
};

/// The output cannot be written.
class OutputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A device is missing or has failed.
class DeviceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A device has no room for a batch. It still works, and may take a smaller one.
class OutOfDeviceMemory : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// The user asked to stop.
class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

} // namespace warpfit
