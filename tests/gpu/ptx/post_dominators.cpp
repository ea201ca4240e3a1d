// The iterative method of Cooper, Harvey and Kennedy, "A simple, fast dominance algorithm" (2001), on the reversed
// graph of a routine's instructions.

#include "tests/gpu/ptx/post_dominators.h"

#include <span>

namespace warpfit::ptx {
namespace {

using Graph = std::vector<std::vector<int>>;
constexpr int none = -1;

/// The nodes that can be reached from `root`, each after all that the search reached through it.
std::vector<int> postorder(const Graph& graph, int root)
{
    std::vector<int> order;
    std::vector<bool> isSeen(graph.size());
    std::vector<std::pair<int, std::size_t>> path{{root, 0}};
    while (!path.empty()) {
        const int node = path.back().first;
        if (const std::size_t edge = path.back().second++; edge == graph[node].size()) {
            order.push_back(node);
            path.pop_back();
        } else if (const int next = graph[node][edge]; !isSeen[next]) {
            isSeen[next] = true;
            path.emplace_back(next, 0);
        }
    }
    return order;
}

/// `none` for a node from which the last cannot be reached.
std::vector<int> immediatePostDominators(const Graph& successors)
{
    Graph predecessors(successors.size());
    for (int node = 0; node < std::ssize(successors); ++node) {
        for (const int next : successors[node])
            predecessors[next].push_back(node);
    }
    const int last = static_cast<int>(successors.size()) - 1;
    const std::vector<int> order = postorder(predecessors, last);
    std::vector<int> ranks(successors.size());
    for (int rank = 0; const int node : order)
        ranks[node] = rank++;

    std::vector<int> dominators(successors.size(), none);
    dominators[last] = last;
    const auto nearestCommon = [&](int a, int b) {
        while (a != b) {
            int& lower = ranks[a] < ranks[b] ? a : b;
            lower = dominators[lower];
        }
        return a;
    };
    for (bool hasChanged = true; hasChanged;) {
        hasChanged = false;
        for (auto node = order.rbegin() + 1; node != order.rend(); ++node) {
            int common = none;
            for (const int next : successors[*node]) {
                if (dominators[next] != none)
                    common = common == none ? next : nearestCommon(common, next);
            }
            hasChanged = hasChanged || dominators[*node] != common;
            dominators[*node] = common;
        }
    }
    return dominators;
}

} // namespace

void findJoins(std::vector<Instruction>& code, const Routine& routine)
{
    const std::span own = std::span(code).subspan(routine.first, routine.end - routine.first);
    Graph successors(own.size() + 1);
    for (int i = 0; i < std::ssize(own); ++i) {
        const Kind kind = own[i].kind;
        if (kind == Kind::Branch)
            successors[i].push_back(own[i].offset - routine.first);
        if (own[i].guard != Always || (kind != Kind::Branch && kind != Kind::Exit && kind != Kind::Trap))
            successors[i].push_back(i + 1);
    }
    const std::vector<int> dominators = immediatePostDominators(successors);
    for (std::size_t i = 0; i < own.size(); ++i)
        own[i].join = dominators[i] == none ? routine.end : routine.first + dominators[i];
}

} // namespace warpfit::ptx
