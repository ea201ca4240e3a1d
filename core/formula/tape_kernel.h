#pragma once

// The tape's interpreter. Each instruction is applied to a tile of points, so that choosing it costs little.
//
// `evaluate` writes the outputs at every point. `sumProducts` adds up products of outputs without storing them. When
// the outputs are a residual r and its derivatives (a row of the Jacobian J), the first row of sums is rᵀr and Jᵀr,
// which give a log likelihood and its gradient. The later rows are the upper triangle of JᵀJ, which completes the
// normal equations. The lanes hold either neighbouring points of one curve, or the same point of several curves. The
// order of summation depends on that, on the lane width and on the tile size, so devices may differ by rounding.

#include "core/formula/tape_view.h"

namespace warpfit::formula {

/// A tile is `tile` lane values.
template <class V, int tile>
class Interpreter {
    using L = Lanes<V>;

public:
    static constexpr int tilePoints = tile * L::width;

    /// Works out all that is the same at every point. `scratch` has `tape.scratchLength(tile)` elements.
    template <class Parameters>
    WARPFIT_HOST_DEVICE Interpreter(const TapeView& tape, Parameters parameters, Strided<V> scratch)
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
    template <class Sums>
    WARPFIT_HOST_DEVICE void sumProducts(const Points& points, int rows, Sums sums) const
    {
        const Strided<V> partial =
            sumByLane(points, {V(static_cast<double>(points.count)) - L::numbers(), points.count}, rows);
        for (int k = 0; k < m_tape.productCount(rows); ++k)
            sums[k] = L::total(partial[k]);
    }

    /// Where the lanes' points end. A lane value counts in those lanes in which it starts before the end.
    struct Ends {
        V ofLanes;
        std::int64_t allCountUpTo;

        [[nodiscard]] WARPFIT_HOST_DEVICE Ends after(std::int64_t done) const
        {
            return {ofLanes - V(static_cast<double>(done)), allCountUpTo - done};
        }
        /// Lane value number `index`, with 0 in the lanes that have ended.
        [[nodiscard]] WARPFIT_HOST_DEVICE V counted(V value, int index) const
        {
            return L::width == 1 ? value : select(V(index * L::width) < ofLanes, value, V(0.0));
        }
    };

    /// The same sums, for each lane by itself. They lie in the scratch array.
    [[nodiscard]] WARPFIT_HOST_DEVICE Strided<V> sumByLane(const Points& points, const Ends& ends, int rows) const
    {
        const Strided<V> sums = m_scratch.from(m_uniforms + m_tape.registerCount * tile);
        for (int k = 0; k < m_tape.productCount(rows); ++k)
            sums[k] = V(0.0);
        for (std::int64_t done = 0; done < points.count; done += tilePoints) {
            const Points part = tileOf(points, done);
            run(part);
            addProducts(part, ends.after(done), rows, sums);
        }
        return sums;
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

    /// The lane values at the start of a tile in which every lane counts.
    WARPFIT_HOST_DEVICE static int wholeOf(const Points& part, const Ends& ends)
    {
        return static_cast<int>((ends.allCountUpTo < part.count ? ends.allCountUpTo : part.count) / L::width);
    }

    /// A few outputs' sums all fit in a processor's registers. Others are taken one by one.
    template <int outputs = L::width == 1 ? 0 : 6>
    WARPFIT_HOST_DEVICE void addProducts(const Points& part, const Ends& ends, int rows, Strided<V> sums) const
    {
        if constexpr (outputs > 1) {
            if (m_tape.outputCount == outputs && rows == outputs)
                addTogether<outputs, outputs>(part, ends, sums);
            else if (m_tape.outputCount == outputs && rows == 1)
                addTogether<outputs, 1>(part, ends, sums);
            else
                addProducts<outputs - 1>(part, ends, rows, sums);
        } else {
            for (int row = 0, k = 0; row < rows; ++row) {
                const Operand a = slot(m_tape.outputs[row], part);
                for (int column = row; column < m_tape.outputCount; ++column, ++k)
                    sums[k] = sums[k] + dot(a, slot(m_tape.outputs[column], part), part, ends);
            }
        }
    }

    template <int outputs, int rows>
    void addTogether(const Points& part, const Ends& ends, Strided<V> sums) const
    {
        constexpr int count = rows * (2 * outputs - rows + 1) / 2;
        Operand operands[outputs];
        for (int i = 0; i < outputs; ++i)
            operands[i] = slot(m_tape.outputs[i], part);
        V own[count];
        WARPFIT_UNROLL
        for (V& sum : own)
            sum = V(0.0);
        const auto add = [&](const auto& valueOf) {
            WARPFIT_UNROLL
            for (int row = 0, k = 0; row < rows; ++row) {
                WARPFIT_UNROLL
                for (int column = row; column < outputs; ++column, ++k)
                    own[k] = fma(valueOf(operands[row]), valueOf(operands[column]), own[k]);
            }
        };
        int i = 0;
        for (const int whole = wholeOf(part, ends); i < whole; ++i)
            add([i](Operand values) { return values[i]; });
        for (; i < lengthOf(part); ++i)
            add([&](Operand values) { return ends.counted(values[i], i); });
        WARPFIT_UNROLL
        for (int k = 0; k < count; ++k)
            sums[k] = sums[k] + own[k];
    }

    WARPFIT_HOST_DEVICE static V dot(Operand a, Operand b, const Points& part, const Ends& ends)
    {
        V even(0.0);
        V odd(0.0); // a second sum lets the processor overlap the multiply-adds
        int i = 0;
        for (const int whole = wholeOf(part, ends); i + 1 < whole; i += 2) {
            even = fma(a[i], b[i], even);
            odd = fma(a[i + 1], b[i + 1], odd);
        }
        for (; i < lengthOf(part); ++i) {
            const V sum = fma(ends.counted(a[i], i), ends.counted(b[i], i), even);
            even = odd;
            odd = sum;
        }
        return even + odd;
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
                int i = 0;
                for (; L::width > 1 && i + 4 <= length; i += 4) {
                    WARPFIT_UNROLL
                    for (int j = i; j < i + 4; ++j)
                        result[j] = function(a[j], b[j], c[j]);
                }
                for (; i < length; ++i)
                    result[i] = function(a[i], b[i], c[i]);
            });
        }
    }

    TapeView m_tape;
    Strided<V> m_scratch;
    int m_uniforms;
};

} // namespace warpfit::formula
