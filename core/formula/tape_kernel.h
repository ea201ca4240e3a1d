#pragma once

// The tape's interpreter. Each instruction is applied to a tile of points, so that choosing it costs little.
//
// `evaluate` writes the outputs at every point. `sumProducts` adds up products of outputs without storing them. When
// the outputs are a residual r and its derivatives (a row of the Jacobian J), the first row of sums is rᵀr and Jᵀr,
// which give a log likelihood and its gradient. The later rows are the upper triangle of JᵀJ, which completes the
// normal equations. The order of summation depends on the lane width and the tile size, so devices may differ by
// rounding.

#include "core/formula/tape_view.h"

namespace warpfit::formula {

/// A tile is `tile` lane values.
template <class V, int tile>
class Interpreter {
    using L = Lanes<V>;

public:
    static constexpr int tilePoints = tile * L::width;

    /// Works out all that is the same at every point. `scratch` has `tape.scratchLength(tile)` elements.
    WARPFIT_HOST_DEVICE Interpreter(const TapeView& tape, const double* parameters, Strided<V> scratch)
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

    /// Evaluates the tape at the points, and writes output number i to the array `outputs[i]`.
    WARPFIT_HOST_DEVICE void evaluate(const Points& points, double* const* outputs) const
    {
        for (std::int64_t done = 0; done < points.count; done += tilePoints) {
            const Points part = tileOf(points, done);
            run(part);
            for (int output = 0; output < m_tape.outputCount; ++output) {
                const Operand values = slot(m_tape.outputs[output], part);
                for (int i = 0; i < lengthOf(part); ++i)
                    L::store(outputs[output] + done + i * L::width, values[i]);
            }
        }
    }

    /// Sums over the points the products of each of the first `rows` outputs with itself and the later ones.
    WARPFIT_HOST_DEVICE void sumProducts(const Points& points, int rows, double* sums) const
    {
        const Strided<V> partial = m_scratch.from(m_uniforms + m_tape.registerCount * tile);
        std::int64_t done = 0;
        do {
            const Points part = tileOf(points, done);
            run(part);
            for (int row = 0, k = 0; row < rows; ++row) {
                const Operand a = slot(m_tape.outputs[row], part);
                for (int column = row; column < m_tape.outputCount; ++column, ++k) {
                    const V sum = dot(a, slot(m_tape.outputs[column], part), static_cast<unsigned>(part.count));
                    partial[k] = done == 0 ? sum : partial[k] + sum;
                }
            }
            done += tilePoints;
        } while (done < points.count);
        for (int k = 0; k < m_tape.productCount(rows); ++k)
            sums[k] = L::total(partial[k]);
    }

private:
    /// A tile's values, wherever they lie.
    struct Operand {
        const double* first;
        std::ptrdiff_t stride;

        WARPFIT_HOST_DEVICE V operator[](std::ptrdiff_t index) const { return L::load(first + index * stride); }
    };

    WARPFIT_HOST_DEVICE static Points tileOf(const Points& points, std::int64_t done)
    {
        const std::int64_t left = points.count - done;
        return {points.values, points.starts, points.first + done, left < tilePoints ? left : tilePoints};
    }

    /// The length of a tile, in lane values.
    WARPFIT_HOST_DEVICE static int lengthOf(const Points& part)
    {
        return static_cast<int>((static_cast<unsigned>(part.count) + L::width - 1) / L::width);
    }

    WARPFIT_HOST_DEVICE static V dot(Operand a, Operand b, unsigned count)
    {
        const std::ptrdiff_t whole = count / L::width;
        V sum(0.0);
        V other(0.0); // a second sum lets the processor overlap the multiply-adds
        for (std::ptrdiff_t i = 1; i < whole; i += 2) {
            sum = fma(a[i - 1], b[i - 1], sum);
            other = fma(a[i], b[i], other);
        }
        sum = sum + (whole % 2 == 0 ? other : fma(a[whole - 1], b[whole - 1], other));
        return count % L::width == 0 ? sum : sum + L::firstLanes(a[whole] * b[whole], count % L::width);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Strided<V> registerIn(int number) const
    {
        return m_scratch.from(m_uniforms + (number - m_uniforms) * tile);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Operand slot(int number, const Points& part) const
    {
        if (number >= m_uniforms)
            return {reinterpret_cast<const double*>(registerIn(number).first), m_scratch.stride * L::width};
        if (number >= 0)
            return {reinterpret_cast<const double*>(&m_scratch[number]), 0};
        return {part.values + part.starts[~number] + part.first, L::width};
    }

    WARPFIT_HOST_DEVICE void run(const Points& part) const
    {
        const int length = lengthOf(part);
        for (int k = m_tape.onceCount; k < m_tape.instructionCount; ++k) {
            const Instruction& step = m_tape.instructions[k];
            withOperation<V>(step.operation, [&](auto function) {
                const Strided<V> result = registerIn(step.result);
                const Operand a = slot(step.a, part);
                const Operand b = slot(step.b, part);
                const Operand c = slot(step.c, part);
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
