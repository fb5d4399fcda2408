// A box that lacks a prefetch and a yield. It builds against the stand-in for Bobox.
#include "bobox_basic_box.hpp"
#include "run_model.hpp"

unsigned scramble(unsigned value);

class mixer : public bobox::basic_box {
public:
    typedef generic_model<mixer, bobox::BST_STATEFUL> model;
    BOBOX_BOX_INPUTS_LIST(left, 0, right, 1);
    BOBOX_BOX_OUTPUTS_LIST(mixed, 0);

    mixer(const box_parameters_pack& parameters) : basic_box(parameters) {}

    void init_impl() override {
        prefetch_envelope(inputs::left());
    }

    void sync_body() override {
        auto left = pop_envelope(inputs::left());
        auto right = pop_envelope(inputs::right());
        if (left->is_poisoned() || right->is_poisoned()) {
            send_poisoned(outputs::mixed());
            return;
        }
        unsigned value = value_of(left);
        for (int round = 0; round < 45; ++round)
            value = scramble(value);
        value += value_of(right);
        for (int round = 0; round < 45; ++round)
            value = scramble(value);
        send_value(this, outputs::mixed(), value);
    }
};
