#include "tests/gpu/ptx/module.h"

#include "core/base/text.h"

#include <array>
#include <bit>

namespace warpfit::ptx {
namespace {

std::vector<Declaration> readParameters(Tokens& tokens)
{
    std::vector<Declaration> parameters;
    if (tokens.takeIf("(")) {
        while (!tokens.takeIf(")"))
            parameters.push_back(Declaration::read(tokens));
    }
    return parameters;
}

template <class Value>
const Value* find(const std::map<std::string_view, Value>& all, std::string_view name)
{
    const auto found = all.find(name);
    return found == all.end() ? nullptr : &found->second;
}

} // namespace

int bytesOfType(std::string_view type)
{
    type.remove_prefix(type.starts_with('.') ? 1 : 0);
    if (type.find_first_of("bfsu") != 0)
        return 0;
    return static_cast<int>(parseInteger(type.substr(1)).value_or(0) / 8);
}

Declaration Declaration::read(Tokens& tokens)
{
    Declaration declaration{.space = tokens.take()};
    int elementBytes = 1;
    while (tokens.peek().starts_with('.')) {
        if (const std::string_view word = tokens.take(); word == ".align")
            declaration.alignment = literalBits(tokens.take());
        else if (bytesOfType(word) > 0)
            elementBytes = bytesOfType(word);
    }
    declaration.name = tokens.take();
    declaration.bytes = elementBytes;
    declaration.alignment = std::max(declaration.alignment, declaration.bytes);
    if (tokens.takeIf("[")) {
        declaration.bytes *= tokens.peek() == "]" ? 0 : literalBits(tokens.take());
        tokens.take();
    }
    for (const bool hasValue = tokens.takeIf("="); hasValue && tokens.peek() != ";";) {
        if (const std::string_view token = tokens.take(); token != "{" && token != "}") {
            const auto bytes = std::bit_cast<std::array<std::byte, 8>>(literalBits(token));
            declaration.initialValue.insert(declaration.initialValue.end(), bytes.begin(),
                                            bytes.begin() + elementBytes);
        }
    }
    return declaration;
}

Module::Module(std::string text) : m_text(std::move(text))
{
    for (Tokens tokens(m_text); !tokens.peek().empty();) {
        const std::string_view word = tokens.peek();
        if (word == ".entry" || word == ".func") {
            readFunction(tokens);
        } else if (word == ".global" || word == ".const" || word == ".shared") {
            const Declaration variable = Declaration::read(tokens);
            m_variables[variable.name] = variable;
        } else if (word == "{") {
            tokens.takeBlock(); // a section for debuggers
        } else if (tokens.take() == ".file") {
            const auto number = static_cast<int>(literalBits(tokens.take()));
            const std::string_view quoted = tokens.take();
            const std::string_view path = quoted.substr(1, quoted.size() - 2);
            m_files[number] = path.substr(path.rfind('/') + 1);
        }
    }
}

void Module::readFunction(Tokens& tokens)
{
    tokens.take();
    Function function;
    function.results = readParameters(tokens);
    function.name = tokens.take();
    function.parameters = readParameters(tokens);
    while (tokens.peek() != "{" && tokens.peek() != ";")
        tokens.take();
    if (tokens.peek() == "{") {
        function.body = tokens.takeBlock();
        m_functions[function.name] = function;
    }
}

const Function* Module::function(std::string_view name) const
{
    return find(m_functions, name);
}

const Declaration* Module::variable(std::string_view name) const
{
    return find(m_variables, name);
}

std::string_view Module::fileName(int number) const
{
    const auto found = m_files.find(number);
    return found == m_files.end() ? std::string_view() : found->second;
}

} // namespace warpfit::ptx
