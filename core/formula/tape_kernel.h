#pragma once

// The tape's interpreter. Each instruction is applied to a tile of points, so that choosing it costs little.

#include "core/formula/tape_view.h"

namespace warpfit::formula {

/// A tile is `tile` lane values.
template <class V, int tile>
class Interpreter {
    using L = DoubleLanes<V>;

public:
    static constexpr int tilePoints = tile * L::width;

    /// Works out all that is the same at every point. `scratch` has `tape.scratchLength(tile)` elements.
    WARPFIT_KERNEL Interpreter(const TapeView& tape, const double* parameters, Strided<V> scratch)
        : m_tape(tape), m_scratch(scratch), m_uniforms(tape.uniformSlots())
    {
        for (int i = 0; i < tape.parameterCount; ++i)
            scratch[i] = V(parameters[i]);
        for (int i = 0; i < tape.constantCount; ++i)
            scratch[tape.parameterCount + i] = V(tape.constants[i]);
        for (int i = 0; i < tape.onceCount; ++i) {
            const Instruction step = tape.instructions[i];
            withOperation<V>(step.operation, [&](auto function) {
                scratch[step.result] = function(scratch[step.a], scratch[step.b], scratch[step.c]);
            });
        }
    }

    /// Writes output number i from `outputs[i]` on.
    WARPFIT_KERNEL void evaluate(const Points& points, double* const* outputs) const
    {
        for (std::int64_t done = 0; done < points.count; done += tilePoints) {
            const int length = (pointsInTile(points, done) + L::width - 1) / L::width;
            runTile(points, done, length);
            for (int output = 0; output < m_tape.outputCount; ++output) {
                const Strided<V> values = slot(m_tape.outputs[output]);
                for (int i = 0; i < length; ++i)
                    L::store(outputs[output] + done + i * L::width, values[i]);
            }
        }
    }

    /// Sums over the points the products of each of the first `rows` outputs with itself and the later ones.
    WARPFIT_KERNEL void sumProducts(const Points& points, int rows, double* sums) const
    {
        const Strided<V> partial = m_scratch.from(m_uniforms + m_tape.registerCount * tile);
        const int products = m_tape.productCount(rows);
        for (int k = 0; k < products; ++k)
            partial[k] = V(0.0);
        for (std::int64_t done = 0; done < points.count; done += tilePoints) {
            const int count = pointsInTile(points, done);
            runTile(points, done, (count + L::width - 1) / L::width);
            for (int row = 0, k = 0; row < rows; ++row) {
                const Strided<V> a = slot(m_tape.outputs[row]);
                for (int column = row; column < m_tape.outputCount; ++column, ++k)
                    partial[k] = partial[k] + dot(a, slot(m_tape.outputs[column]), count);
            }
        }
        for (int k = 0; k < products; ++k)
            sums[k] = L::total(partial[k]);
    }

private:
    WARPFIT_KERNEL static int pointsInTile(const Points& points, std::int64_t done)
    {
        return points.count - done < tilePoints ? static_cast<int>(points.count - done) : tilePoints;
    }

    WARPFIT_KERNEL static V dot(Strided<V> a, Strided<V> b, int count)
    {
        const int whole = count / L::width;
        V sum(0.0);
        V other(0.0); // so that a product need not wait for the last
        for (int i = 1; i < whole; i += 2) {
            sum = L::multiplyAdd(a[i - 1], b[i - 1], sum);
            other = L::multiplyAdd(a[i], b[i], other);
        }
        sum = sum + (whole % 2 == 0 ? other : L::multiplyAdd(a[whole - 1], b[whole - 1], other));
        return count % L::width == 0 ? sum : sum + L::firstLanes(a[whole] * b[whole], count % L::width);
    }

    [[nodiscard]] WARPFIT_KERNEL Strided<V> slot(int number) const
    {
        return number < m_uniforms ? Strided<V>{&m_scratch[number], 0}
                                   : m_scratch.from(m_uniforms + (number - m_uniforms) * tile);
    }

    WARPFIT_KERNEL void runTile(const Points& points, std::int64_t done, int length) const
    {
        for (int k = m_tape.onceCount; k < m_tape.instructionCount; ++k) {
            const Instruction step = m_tape.instructions[k];
            const Strided<V> result = m_scratch.from(m_uniforms + (step.result - m_uniforms) * tile);
            if (step.operation == Operation::Variable) {
                const double* column = points.values + points.starts[step.a] + points.first + done;
                for (int i = 0; i < length; ++i)
                    result[i] = L::load(column + i * L::width);
                continue;
            }
            withOperation<V>(step.operation, [&](auto function) {
                const Strided<V> a = slot(step.a);
                const Strided<V> b = slot(step.b);
                const Strided<V> c = slot(step.c);
                for (int i = 0; i < length; ++i)
                    result[i] = function(a[i], b[i], c[i]);
            });
        }
    }

    TapeView m_tape;
    Strided<V> m_scratch;
    int m_uniforms;
};

} // namespace warpfit::formula
