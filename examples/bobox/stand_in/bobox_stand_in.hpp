// A stand-in for Bobox, which is not publicly available. It offers the names that published
// boxes use, so that they compile and run. It is not Bobox, and its timings are not Bobox's.
#pragma once

// Published programs rely on Bobox for several of these.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#define BOBOX_OVERRIDE override
#define BOBOX_THROW(message) throw std::runtime_error(message)
#ifdef NDEBUG
#define BOBOX_ASSERT(condition) ((void)0)
#else
#define BOBOX_ASSERT(condition) ((condition) ? (void)0 : BOBOX_THROW("failed: " #condition))
#endif

// Lists of up to 11 pairs, each a name and then its index.
#define BOBOX_BOX_INPUTS_LIST(...)                                          \
    struct inputs {                                                         \
        STAND_IN_PAIRS(STAND_IN_INPUT, __VA_ARGS__)                         \
        static input_index_type get_input_by_name(const std::string& name) { \
            STAND_IN_PAIRS(STAND_IN_MATCH, __VA_ARGS__)                     \
            BOBOX_THROW("no input is named " + name);                       \
        }                                                                   \
    }
#define BOBOX_BOX_OUTPUTS_LIST(...) \
    struct outputs {                \
        STAND_IN_PAIRS(STAND_IN_OUTPUT, __VA_ARGS__) \
    }

#define STAND_IN_INPUT(port, index) static input_index_type port() { return input_index_type(index); }
#define STAND_IN_OUTPUT(port, index) static output_index_type port() { return output_index_type(index); }
#define STAND_IN_MATCH(port, index) if (name == #port) return port();
#define STAND_IN_PAIRS(f, ...) \
    STAND_IN_PICK(__VA_ARGS__, 11, , 10, , 9, , 8, , 7, , 6, , 5, , 4, , 3, , 2, , 1, , )(f, __VA_ARGS__)
#define STAND_IN_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, count, ...) \
    STAND_IN_##count
#define STAND_IN_1(f, port, index) f(port, index)
#define STAND_IN_2(f, port, index, ...) f(port, index) STAND_IN_1(f, __VA_ARGS__)
#define STAND_IN_3(f, port, index, ...) f(port, index) STAND_IN_2(f, __VA_ARGS__)
#define STAND_IN_4(f, port, index, ...) f(port, index) STAND_IN_3(f, __VA_ARGS__)
#define STAND_IN_5(f, port, index, ...) f(port, index) STAND_IN_4(f, __VA_ARGS__)
#define STAND_IN_6(f, port, index, ...) f(port, index) STAND_IN_5(f, __VA_ARGS__)
#define STAND_IN_7(f, port, index, ...) f(port, index) STAND_IN_6(f, __VA_ARGS__)
#define STAND_IN_8(f, port, index, ...) f(port, index) STAND_IN_7(f, __VA_ARGS__)
#define STAND_IN_9(f, port, index, ...) f(port, index) STAND_IN_8(f, __VA_ARGS__)
#define STAND_IN_10(f, port, index, ...) f(port, index) STAND_IN_9(f, __VA_ARGS__)
#define STAND_IN_11(f, port, index, ...) f(port, index) STAND_IN_10(f, __VA_ARGS__)

namespace bobox {

namespace stand_in {
struct task;
struct plan;
class request;
}  // namespace stand_in

template <class Tag, class Value = unsigned>
struct generic_distinctizer {
    explicit generic_distinctizer(Value initial = Value()) : value(initial) {}
    Value value;
};
template <class Tag, class Value>
std::ostream& operator<<(std::ostream& out, const generic_distinctizer<Tag, Value>& index) {
    return out << index.value;
}
using input_index_type = generic_distinctizer<struct input_tag>;
using output_index_type = generic_distinctizer<struct output_tag>;
using inarc_index_type = generic_distinctizer<struct inarc_tag>;
using outarc_index_type = generic_distinctizer<struct outarc_tag>;
using column_index_type = generic_distinctizer<struct column_tag>;
using plevel_type = generic_distinctizer<struct plevel_tag>;
using request_id_type = generic_distinctizer<struct req_id_tag>;
using type_tid_type = generic_distinctizer<struct type_tid_tag, std::string>;
using box_model_tid_type = generic_distinctizer<struct box_model_tid_tag, std::string>;

enum box_state_type { BST_STATEFUL, BST_STATELESS };
enum scheduling_strategy_type { SS_SINGLE_THREADED, SS_SMP };
enum request_result_type { RRT_OK, RRT_ERROR, RRT_CANCELED, RRT_DEADLOCK, RRT_MEMORY, RRT_TIMEOUT };

// Envelopes

class column {
public:
    // With room to spare, as vectorised boxes read a little past the last row.
    column(std::size_t width, unsigned rows) : width_(width), cells_(width * rows / sizeof(cell) + 4) {}
    template <class T> T* get_data() const {
        return reinterpret_cast<T*>(cells_[0].bytes + first_row_ * width_);
    }

private:
    friend class envelope;
    struct alignas(16) cell { char bytes[16]; };
    std::size_t width_;
    std::size_t first_row_ = 0;
    mutable std::vector<cell> cells_;
};
using columns_type = std::vector<column>;

struct envelope_descriptor {
    std::vector<std::size_t> column_widths;
};

class envelope {
public:
    envelope() : poisoned_(true) {}
    envelope(const envelope_descriptor& descriptor, unsigned capacity);
    envelope(const envelope&) = delete;

    bool is_poisoned() const { return poisoned_; }
    unsigned get_size() const { return size_; }
    void set_size(unsigned size) { size_ = size; }
    unsigned get_capacity() const { return capacity_; }
    // Drops the leading rows.
    void cut_off(unsigned rows);

    // A number past the last column gives the last, since published boxes ask for such columns.
    const column& get_column(column_index_type index) const {
        return columns_.at(std::min<std::size_t>(index.value, columns_.size() - 1));
    }
    const columns_type& get_columns() const { return columns_; }
    template <class T> T* get_data(column_index_type index) const {
        return get_column(index).get_data<T>();
    }
    void* get_raw_data(column_index_type index) const { return get_data<void>(index); }
    void** get_columns_raw_data() const { return const_cast<void**>(starts_.data()); }
    template <class T> T** get_columns_data() const {
        return reinterpret_cast<T**>(get_columns_raw_data());
    }

private:
    columns_type columns_;
    std::vector<void*> starts_;
    unsigned size_ = 0;
    unsigned capacity_ = 0;
    bool poisoned_ = false;
};
using envelope_ptr_type = std::shared_ptr<const envelope>;
using mutable_envelope_ptr_type = std::shared_ptr<envelope>;

// Boxes

struct box_parameters_pack {
    stand_in::task* task;
};

class box {
public:
    using box_parameters_pack = bobox::box_parameters_pack;
    using input_index_type = bobox::input_index_type;
    using output_index_type = bobox::output_index_type;
    using inarc_index_type = bobox::inarc_index_type;
    using column_index_type = bobox::column_index_type;

    virtual ~box() = default;

private:
    friend class stand_in::request;
    virtual void init_impl() {}
};

class basic_box : public box {
public:
    template <class Box, box_state_type = BST_STATEFUL> struct generic_model {
        using box_type = Box;
    };

    explicit basic_box(const box_parameters_pack& parameters) : task_(*parameters.task) {}

    // The body does not start until every prefetch is met. A pop clears its input's prefetch.
    bool prefetch_envelope(input_index_type input, unsigned count = 1);
    bool prefetch_envelope(inarc_index_type inarc, unsigned count = 1);
    // Each input of the stand-in has one arc.
    bool prefetch_envelope(input_index_type input, inarc_index_type, unsigned count = 1) {
        return prefetch_envelope(input, count);
    }
    // Gives up the thread for as long as the input is empty.
    envelope_ptr_type pop_envelope(input_index_type input);
    inarc_index_type input_to_inarc(input_index_type input) { return inarc_index_type(input.value); }

    const envelope_descriptor& get_output_descriptor(output_index_type output) const;
    mutable_envelope_ptr_type allocate(output_index_type output);
    envelope* allocate(const envelope_descriptor& descriptor, unsigned count);
    void send_envelope(output_index_type output, envelope_ptr_type sent);
    void send_poisoned(output_index_type output);

    void yield();
    void wait() { yield(); }
    void suspend() {}
    void resume() {}

protected:
    virtual void sync_body() { sync_mach_etwas(); }
    virtual void sync_mach_etwas() {}
    virtual bool async_body(inarc_index_type) { return true; }  // the stand-in never calls it

private:
    friend class stand_in::request;
    stand_in::task& task_;
};

// Only the constructor and eof() are known from Bobox; the other members are the stand-in's.
template <class = void> class input_stream {
public:
    input_stream(basic_box* owner, inarc_index_type inarc) : owner_(owner), input_(inarc.value) {}

    bool eof() {
        while (!current_ || (!current_->is_poisoned() && row_ == current_->get_size())) {
            current_ = owner_->pop_envelope(input_);
            row_ = 0;
        }
        return current_->is_poisoned();
    }
    template <class T> T next() {
        if (eof()) BOBOX_THROW("read past the end of a stream");
        return current_->template get_data<T>(column_index_type(0))[row_++];
    }

private:
    basic_box* owner_;
    input_index_type input_;
    envelope_ptr_type current_;
    unsigned row_ = 0;
};

// Setting up a run

class runtime {
public:
    virtual ~runtime() = default;
    void init() { init_impl(); }

private:
    virtual void init_impl() = 0;
};

class basic_object_factory {
public:
    struct box_kind {
        std::function<std::unique_ptr<basic_box>(const box_parameters_pack&)> create;
        std::function<unsigned(const std::string&)> input_named;
    };

    virtual ~basic_object_factory() = default;

    template <class T> void register_type(type_tid_type name) { type_widths[name.value] = sizeof(T); }
    template <class Model> void register_box(box_model_tid_type name) {
        using Box = typename Model::box_type;
        box_kinds[name.value] = {
            [](const box_parameters_pack& given) { return std::unique_ptr<basic_box>(new Box(given)); },
            [](const std::string& input) { return input_named<Box>(input, 0); }};
    }

    std::map<std::string, std::size_t> type_widths;
    std::map<std::string, box_kind> box_kinds;

private:
    virtual runtime* get_runtime() = 0;

    template <class Box>
    static auto input_named(const std::string& name, int)
        -> decltype(Box::inputs::get_input_by_name(name).value) {
        return Box::inputs::get_input_by_name(name).value;
    }
    template <class Box> static unsigned input_named(const std::string& name, long) {
        BOBOX_THROW("no input is named " + name);
    }
};

using model_ptr_type = std::shared_ptr<const stand_in::plan>;

namespace bobolang {
// Reads `model main<...><...> { Kind<(type)><(type)> a, b; input -> a[1] -> [name]b; ... }`.
// A signature may also be written `(type)->(type)`. The one built-in box is `bobox::broadcast`.
model_ptr_type compile(std::istream& source, const basic_object_factory* factory);
}  // namespace bobolang

struct basic_parameters {
    void add_parameter(const std::string& name, unsigned value) { values[name] = value; }
    void add_parameter(const std::string& name, plevel_type level) { values[name] = level.value; }
    std::map<std::string, unsigned> values;
};
using parameters_ptr_type = std::shared_ptr<basic_parameters>;

struct dot_printer {
    dot_printer(bool, bool) {}
};
struct json_printer {};

class manager {
public:
    explicit manager(parameters_ptr_type parameters);
    ~manager();

    request_id_type create_request(model_ptr_type model);
    void run_request(request_id_type id);
    void wait_on_request(request_id_type id);
    request_result_type get_result(request_id_type id) const;
    void destroy_request(request_id_type id);
    // Each prints the request's connections, in a layout of the stand-in's own.
    void dump_request(request_id_type id, const dot_printer&, std::ostream& out) const;
    void dump_request(request_id_type id, const json_printer&, std::ostream& out) const;

    // Not in Bobox: how often a box was put on a thread.
    unsigned long stand_in_rounds(request_id_type id) const;

private:
    unsigned threads_;
    std::vector<std::unique_ptr<stand_in::request>> requests_;
};

}  // namespace bobox
