#include "core/analyses/power/kernel/posterior/known_tails.h"

#include <string_view>
#include <vector>

namespace warpfit::power {
namespace {

struct KnownTails {
    CountKey key;
    Tails<float> tails;
};

std::string_view bytesOf(const CountKey& key)
{
    return {reinterpret_cast<const char*>(&key), sizeof key};
}

/// The two places that may hold a key, the newer first.
KnownTails* placesOf(const CountKey& key)
{
    constexpr std::size_t pairs = 1 << 16;
    thread_local std::vector<KnownTails> known(2 * pairs);
    return &known[std::hash<std::string_view>()(bytesOf(key)) % pairs * 2];
}

} // namespace

const Tails<float>* recallTails(const CountKey& key)
{
    const KnownTails* const places = placesOf(key);
    for (const KnownTails* place : {places, places + 1}) {
        if (bytesOf(place->key) == bytesOf(key))
            return &place->tails;
    }
    return nullptr;
}

void rememberTails(const CountKey& key, Tails<float> tails)
{
    if (KnownTails* const places = placesOf(key); !recallTails(key)) {
        places[1] = places[0];
        places[0] = {key, tails};
    }
}

} // namespace warpfit::power
