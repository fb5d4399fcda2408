// What every example program does around its boxes, on the stand-in for Bobox.
#pragma once

#include <chrono>
#include <cstdio>
#include <sstream>

#include "bobox_bobolang.hpp"
#include "bobox_manager.hpp"

class example_runtime : public bobox::runtime, public bobox::basic_object_factory {
public:
    template <class Box> example_runtime& with(const char* name) {
        register_box<typename Box::model>(bobox::box_model_tid_type(name));
        return *this;
    }

    // Prints scheduling rounds and seconds on the error stream, and returns an exit status.
    int run(const std::string& bobolang, unsigned threads) {
        init();
        auto parameters = std::make_shared<bobox::basic_parameters>();
        parameters->add_parameter("OptimalPlevel", bobox::plevel_type(threads));
        bobox::manager manager(parameters);
        std::istringstream source(bobolang);
        const auto request = manager.create_request(bobox::bobolang::compile(source, this));

        const auto start = std::chrono::steady_clock::now();
        manager.run_request(request);
        manager.wait_on_request(request);
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

        std::fprintf(stderr, "%lu rounds, %.4f s\n", manager.stand_in_rounds(request), took.count());
        if (manager.get_result(request) == bobox::RRT_DEADLOCK) std::fputs("deadlock\n", stderr);
        return manager.get_result(request);
    }

private:
    bobox::runtime* get_runtime() override { return this; }
    void init_impl() override { register_type<unsigned>(bobox::type_tid_type("unsigned")); }
};

inline void send_value(bobox::basic_box* box, bobox::output_index_type output, unsigned value) {
    bobox::envelope* envelope = box->allocate(box->get_output_descriptor(output), 1);
    envelope->get_data<unsigned>(bobox::column_index_type(0))[0] = value;
    envelope->set_size(1);
    box->send_envelope(output, bobox::envelope_ptr_type(envelope));
}

inline unsigned value_of(const bobox::envelope_ptr_type& envelope) {
    return envelope->get_data<unsigned>(bobox::column_index_type(0))[0];
}
