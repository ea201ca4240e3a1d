#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <mutex>

namespace warpfit {

/// Keeps the values that were used last. Threads take turns, so no value is made twice at once or outlives its place.
template <class Value>
class RecentCache {
public:
    struct Key {
        const void* owner = nullptr;
        std::int64_t number = 0;

        bool operator==(const Key&) const = default;
    };

    /// Calls `work` with the key's value. If there is none, it first drops the oldest values until `weight` more fits
    /// in `capacity`, and calls `make`.
    template <class Make, class Work>
    void use(Key key, std::size_t weight, std::size_t capacity, const Make& make, const Work& work)
    {
        const std::scoped_lock lock(m_mutex);
        if (const auto found = std::ranges::find(m_entries, key, &Entry::key); found != m_entries.end()) {
            m_entries.splice(m_entries.begin(), m_entries, found);
        } else {
            std::size_t total = weight;
            m_entries.remove_if([&](const Entry& entry) { return (total += entry.weight) > capacity; });
            m_entries.push_front({key, weight, make()});
        }
        work(m_entries.front().value);
    }

    void forget(const void* owner)
    {
        const std::scoped_lock lock(m_mutex);
        m_entries.remove_if([owner](const Entry& entry) { return entry.key.owner == owner; });
    }

private:
    struct Entry {
        Key key;
        std::size_t weight;
        Value value;
    };

    std::mutex m_mutex;
    std::list<Entry> m_entries; ///< the latest first
};

} // namespace warpfit
