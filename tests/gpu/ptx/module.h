#pragma once

#include "tests/gpu/ptx/tokens.h"

#include <map>
#include <string>
#include <vector>

namespace warpfit::ptx {

/// A variable or a parameter.
struct Declaration {
    std::string_view space; ///< ".global", ".param" and so on
    std::string_view name;
    std::size_t bytes = 0; ///< 0 for shared memory whose size the launch gives
    std::size_t alignment = 1;
    std::vector<std::byte> initialValue;

    /// Reads one from its state space on, without the semicolon.
    [[nodiscard]] static Declaration read(Tokens& tokens);
};

/// The size of a type such as "f32" or ".b8"; 0 for any other word.
[[nodiscard]] int bytesOfType(std::string_view type);

struct Function {
    std::string_view name;
    std::vector<Declaration> results;
    std::vector<Declaration> parameters;
    std::string_view body;
};

/// The functions and variables of one PTX file. A body is decoded only when a kernel that needs it is launched.
class Module {
public:
    /// Throws Fault.
    explicit Module(std::string text);
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    /// These two give null if there is none of that name.
    [[nodiscard]] const Function* function(std::string_view name) const;
    [[nodiscard]] const Declaration* variable(std::string_view name) const;
    /// Of a source file that `.loc` refers to, without its folder.
    [[nodiscard]] std::string_view fileName(int number) const;

private:
    void readFunction(Tokens& tokens);

    std::string m_text;
    std::map<std::string_view, Function> m_functions;
    std::map<std::string_view, Declaration> m_variables;
    std::map<int, std::string_view> m_files;
};

} // namespace warpfit::ptx
