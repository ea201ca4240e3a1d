#include "core/job/settings/shape.h"

#include "core/base/text.h"
#include "core/job/settings/schema.h"

#include <algorithm>
#include <utility>

namespace warpfit {
namespace {

template <class Member, class Value>
Shape changed(Shape shape, Member Shape::*member, Value value)
{
    shape.*member = std::move(value);
    return shape;
}

bool fitsLine(const Shape& shape, const Node& value)
{
    return value.isScalar() && (!shape.isNumber || parseNumber(value.text));
}

bool fitsEach(const Shape& shape, const Node& value, const std::function<bool(const Node&)>& fits)
{
    return value.isList() ? std::ranges::all_of(value.items, fits) : shape.collapses && fits(value);
}

bool fitsEntries(const Shape& shape, const Node& value)
{
    const bool takesAnyName = shape.kind == Shape::Kind::NamedRows && shape.parts.front().key.empty();
    const auto fits = [&](const Entry& entry) {
        const Shape* part = takesAnyName ? &shape.parts.front() : shape.part(entry.key);
        return part && (entry.value.isNull() || part->fitted(entry.value));
    };
    const auto isThere = [&value](const Shape& part) {
        return part.kind != Shape::Kind::Constant || value.entry(part.key);
    };
    return value.isMap() && std::ranges::all_of(value.entries, fits) && std::ranges::all_of(shape.parts, isThere);
}

bool fitsAsWritten(const Shape& shape, const Node& value)
{
    using enum Shape::Kind;
    const auto fitsPart = [](const Shape& part, const Node& item) {
        return item.isNull() ? !part.gap.empty() : part.fitted(item).has_value();
    };
    switch (shape.kind) {
    case Line:
        return fitsLine(shape, value);
    case Flag:
        return value.isScalar() && parseBoolean(value.text);
    case Choice:
        return value.isScalar() && std::ranges::count(shape.choices, value.text) > 0;
    case Constant:
        return value.isScalar() &&
               (shape.fresh.empty() ? parseBoolean(value.text) == false : value.text == shape.fresh);
    case Values:
        return fitsEach(shape, value, [&](const Node& item) {
            return fitsLine(shape, item) && item.text.find(shape.separator) == std::string::npos;
        });
    case Distribution:
        return value.isScalar() && std::ranges::any_of(shape.choices, [&value](const std::string& form) {
                   return form == Shape::plainNumber ? parseNumber(value.text).has_value()
                                                     : Call(value.text).hasForm(Call(form));
               });
    case Tuple:
        return value.isList() && std::ranges::equal(shape.parts, value.items, fitsPart);
    case Record:
    case NamedRows:
        return fitsEntries(shape, value);
    case Rows:
        return fitsEach(shape, value, std::bind_front(fitsPart, std::cref(shape.parts.front())));
    case OneOf:
        return std::ranges::any_of(shape.parts, [&value](const Shape& part) { return part.fitted(value).has_value(); });
    }
    return false;
}

} // namespace

Shape Shape::at(std::string newKey, std::string newLabel) const
{
    return changed(named(newLabel.empty() ? newKey : std::move(newLabel)), &Shape::key, newKey);
}

Shape Shape::named(std::string newLabel) const
{
    return changed(*this, &Shape::label, std::move(newLabel));
}

Shape Shape::orElse(std::string newHint) const
{
    return changed(*this, &Shape::hint, std::move(newHint));
}

Shape Shape::startingAs(std::string yaml) const
{
    return changed(*this, &Shape::fresh, std::move(yaml));
}

Shape Shape::withGap(std::string yaml) const
{
    return changed(*this, &Shape::gap, std::move(yaml));
}

Shape Shape::offering(std::string list) const
{
    return changed(*this, &Shape::offers, std::move(list));
}

Shape Shape::collapsing() const
{
    return changed(*this, &Shape::collapses, true);
}

Shape Shape::expanding(std::function<Node(const Node&)> function) const
{
    return changed(*this, &Shape::expand, std::move(function));
}

std::optional<Node> Shape::fitted(const Node& value) const
{
    try {
        Node whole = expand ? expand(value) : value;
        return fitsAsWritten(*this, whole) ? std::optional(std::move(whole)) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

const Shape* Shape::part(std::string_view wanted) const
{
    const auto found = std::ranges::find(parts, wanted, &Shape::key);
    return found == parts.end() ? nullptr : &*found;
}

Call::Call(std::string_view text)
{
    text = trimmed(text);
    const std::size_t open = text.ends_with(')') ? text.find('(') : std::string_view::npos;
    name = lowerCase(trimmed(text.substr(0, open)));
    std::erase(name, '_');
    if (open == std::string_view::npos)
        return;
    for (const std::string& argument : split(text.substr(open + 1, text.size() - open - 2), ','))
        arguments.emplace_back(trimmed(argument));
}

namespace shapes {

using enum Shape::Kind;

Shape text()
{
    return {};
}

Shape number()
{
    return {.isNumber = true};
}

Shape flag()
{
    return {.kind = Flag};
}

Shape choice(std::vector<std::string> words)
{
    return {.kind = Choice, .choices = std::move(words)};
}

Shape constant(std::string yaml)
{
    return {.kind = Constant, .fresh = std::move(yaml)};
}

Shape numbers()
{
    return {.kind = Values, .isNumber = true};
}

Shape words()
{
    return {.kind = Values};
}

Shape distribution(std::vector<std::string> forms)
{
    return {.kind = Distribution, .choices = std::move(forms)};
}

Shape tuple(std::vector<Shape> parts)
{
    return {.kind = Tuple, .parts = std::move(parts)};
}

Shape record(std::vector<Shape> parts)
{
    return {.kind = Record, .parts = std::move(parts)};
}

Shape rows(Shape each)
{
    return {.kind = Rows, .parts = {std::move(each)}};
}

Shape namedRows(std::vector<Shape> parts)
{
    return {.kind = NamedRows, .parts = std::move(parts)};
}

Shape oneOf(std::vector<Shape> alternatives)
{
    return {.kind = OneOf, .parts = std::move(alternatives)};
}

Shape interval()
{
    return tuple({number().named("from").withGap("null"), number().named("to").withGap("null")});
}

Shape column()
{
    return text().offering("columns");
}

std::function<Node(const Node&)> shortFor(std::string key)
{
    return [key = std::move(key)](const Node& value) {
        return value.isMap() ? value : Node{.kind = Node::Kind::Map, .entries = {{key, value.origin, value}}};
    };
}

} // namespace shapes

} // namespace warpfit
