// The stand-in's compiled model: which boxes there are, and how they are connected.
#pragma once

#include "bobox_stand_in.hpp"

namespace bobox {
namespace stand_in {

struct port {
    std::size_t box;
    unsigned index;
};

struct planned_box {
    basic_object_factory::box_kind kind;  // empty for the model's own two ends
    std::size_t input_count;
    std::vector<envelope_descriptor> outputs;
    std::map<unsigned, port> targets;  // by output; what is sent elsewhere is dropped
};

struct plan {
    enum : std::size_t { input, output };
    std::vector<planned_box> boxes{{{}, 0, {envelope_descriptor()}, {}}, {{}, 1, {}, {}}};
};

}  // namespace stand_in
}  // namespace bobox
