// The thesis's prefetch benchmark, rebuilt on the stand-in for Bobox. Ten distributors in a chain
// feed ten collectors, which feed one sink. Collectors and sink prefetch only their first input.
// Usage: prefetch ENVELOPES THREADS [slow]. A slow source lets each envelope get through before it
// sends the next, so that the collectors have to wait for their inputs.
#include <cstdlib>
#include <string>

#include "run_model.hpp"

constexpr unsigned width = 10;
unsigned envelopes;
bool is_slow;
unsigned long total;

class control : public bobox::basic_box {
public:
    typedef generic_model<control, bobox::BST_STATEFUL> model;
    BOBOX_BOX_OUTPUTS_LIST(values, 0);
    using basic_box::basic_box;

    void sync_body() override {
        for (unsigned value = 0; value < envelopes; ++value) {
            send_value(this, outputs::values(), value);
            for (unsigned turn = 0; is_slow && turn < width + 3; ++turn) yield();
        }
        send_poisoned(outputs::values());
    }
};

class distributor : public bobox::basic_box {
public:
    typedef generic_model<distributor, bobox::BST_STATELESS> model;
    BOBOX_BOX_INPUTS_LIST(values, 0);
    using basic_box::basic_box;

    void init_impl() override {
        prefetch_envelope(inputs::values());
    }

    void sync_body() override {
        auto envelope = pop_envelope(inputs::values());
        for (unsigned output = 0; output <= width; ++output)
            send_envelope(output_index_type(output), envelope);
    }
};

class collector : public bobox::basic_box {
public:
    typedef generic_model<collector, bobox::BST_STATELESS> model;
    BOBOX_BOX_INPUTS_LIST(a, 0, b, 1, c, 2, d, 3, e, 4, f, 5, g, 6, h, 7, i, 8, j, 9);
    BOBOX_BOX_OUTPUTS_LIST(sums, 0, done, 1);
    using basic_box::basic_box;

    void init_impl() override {
        prefetch_envelope(inputs::a());
    }

    void sync_body() override {
        const bobox::envelope_ptr_type all[] = {
            pop_envelope(inputs::a()), pop_envelope(inputs::b()), pop_envelope(inputs::c()),
            pop_envelope(inputs::d()), pop_envelope(inputs::e()), pop_envelope(inputs::f()),
            pop_envelope(inputs::g()), pop_envelope(inputs::h()), pop_envelope(inputs::i()),
            pop_envelope(inputs::j())};
        if (all[0]->is_poisoned()) {
            send_poisoned(outputs::sums());
            send_poisoned(outputs::done());
            return;
        }
        unsigned sum = 0;
        for (const auto& envelope : all) sum += value_of(envelope);
        send_value(this, outputs::sums(), sum);
    }
};

class adder : public bobox::basic_box {
public:
    typedef generic_model<adder, bobox::BST_STATEFUL> model;
    BOBOX_BOX_INPUTS_LIST(sums, 0);
    using basic_box::basic_box;

    void init_impl() override {
        prefetch_envelope(inputs::sums());
    }

    void sync_body() override {
        auto envelope = pop_envelope(inputs::sums());
        if (!envelope->is_poisoned()) total += value_of(envelope);
    }
};

std::string ports(unsigned count) {
    std::string list = "<(unsigned)";
    while (--count) list += ", (unsigned)";
    return list + ">";
}

int main(int count, char** arguments) {
    envelopes = std::atoi(arguments[1]);
    is_slow = count > 3;
    const std::string collecting = "Collector" + ports(width) + ports(2);
    std::string boxes = "Control<()>" + ports(1) + " control; " + collecting + " sink; ";
    boxes += "Adder" + ports(1) + "<()> adder; ";
    std::string arcs = "input -> control -> d0; sink[0] -> adder; sink[1] -> output; ";
    for (unsigned k = 0; k < width; ++k) {
        const std::string n = std::to_string(k);
        boxes += "Distributor" + ports(1) + ports(width + 1) + " d" + n + "; ";
        boxes += collecting + " c" + n + "; ";
        arcs += "c" + n + "[0] -> [" + n + "]sink; ";
        if (k + 1 < width) arcs += "d" + n + "[10] -> d" + std::to_string(k + 1) + "; ";
        for (unsigned c = 0; c < width; ++c)
            arcs += "d" + n + "[" + std::to_string(c) + "] -> [" + n + "]c" + std::to_string(c) + "; ";
    }
    example_runtime runtime;
    runtime.with<control>("Control").with<distributor>("Distributor");
    runtime.with<collector>("Collector").with<adder>("Adder");
    const int status = runtime.run("model main<()><()> { " + boxes + arcs + "}", std::atoi(arguments[2]));
    std::printf("%lu\n", total);
    return status;
}
