// The stand-in's cooperative scheduler: a fiber for each box, a fixed pool of threads, one
// first-in first-out queue of boxes that are ready, and an unbounded queue on each input.
#include <ucontext.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <iostream>
#include <mutex>
#include <thread>

#include "plan.hpp"

namespace bobox {
namespace stand_in {

constexpr std::size_t stack_bytes = 256 * 1024;
constexpr unsigned default_capacity = 64;

struct input_queue {
    std::deque<envelope_ptr_type> envelopes;
    unsigned prefetched = 0;
};

struct task {
    enum class state { idle, scheduled, blocked, finished };
    enum class pause { yielded, starved, returned, failed };

    task(request& owner, const planned_box& planned)
        : owner(owner), planned(planned), inputs(planned.input_count) {}

    bool can_start() const {
        auto has_work = [](const input_queue& input) { return !input.envelopes.empty(); };
        auto is_met = [](const input_queue& input) { return input.envelopes.size() >= input.prefetched; };
        return std::any_of(inputs.begin(), inputs.end(), has_work) &&
               std::all_of(inputs.begin(), inputs.end(), is_met);
    }

    void leave_thread(pause why) {
        paused = why;
        swapcontext(&fiber, thread);
    }

    request& owner;
    const planned_box& planned;
    std::vector<input_queue> inputs;
    std::unique_ptr<basic_box> box;
    state now = state::idle;
    pause paused = pause::returned;
    input_queue* awaited = nullptr;
    bool made_progress = false;  // in this run of the body, an envelope was popped or arrived
    bool sent_pill = false;
    std::unique_ptr<char[]> stack{new char[stack_bytes]};
    ucontext_t fiber{};
    ucontext_t* thread = nullptr;
};

static thread_local task* entering;  // makecontext cannot pass a pointer

class request {
public:
    explicit request(model_ptr_type model) : model_(std::move(model)) {
        for (const planned_box& planned : model_->boxes) {
            tasks_.emplace_back(*this, planned);
            task& added = tasks_.back();
            if (!planned.kind.create) continue;
            added.box = planned.kind.create({&added});
            added.box->init_impl();
            getcontext(&added.fiber);
            added.fiber.uc_stack = {added.stack.get(), 0, stack_bytes};
            makecontext(&added.fiber, run_fiber, 0);
        }
    }
    ~request() { wait(); }

    void start(unsigned threads) {
        send(tasks_[plan::input], 0, std::make_shared<envelope>());
        while (threads--) threads_.emplace_back([this] { work(); });
    }

    void wait() {
        for (std::thread& thread : threads_) thread.join();
        threads_.clear();
    }

    void send(task& sender, unsigned output, envelope_ptr_type sent) {
        std::lock_guard<std::mutex> lock(mutex_);
        sender.sent_pill |= sent->is_poisoned();
        auto connection = sender.planned.targets.find(output);
        if (connection == sender.planned.targets.end()) return;
        if (connection->second.box == plan::output) {
            if (sent->is_poisoned() && result != RRT_ERROR) result = RRT_OK;
            return;
        }
        task& receiver = tasks_[connection->second.box];
        receiver.inputs[connection->second.index].envelopes.push_back(std::move(sent));
        receiver.made_progress = true;
        schedule_if_ready(receiver);
    }

    envelope_ptr_type pop(task& reader, unsigned index) {
        input_queue& input = reader.inputs.at(index);
        std::unique_lock<std::mutex> lock(mutex_);
        if (input.envelopes.empty()) {
            reader.awaited = &input;
            lock.unlock();
            reader.leave_thread(task::pause::starved);
            lock.lock();
        }
        envelope_ptr_type popped = std::move(input.envelopes.front());
        input.envelopes.pop_front();
        input.prefetched = 0;
        reader.made_progress = true;
        return popped;
    }

    bool prefetch(task& reader, unsigned index, unsigned count) {
        std::lock_guard<std::mutex> lock(mutex_);
        reader.inputs.at(index).prefetched = count;
        return reader.inputs[index].envelopes.size() >= count;
    }

    // Prints the numbers of each connection's two boxes, between the given texts.
    void print(std::ostream& out, const char* open, const char* to, const char* close,
               const char* separator) const {
        const char* before = "";
        for (std::size_t from = 0; from < model_->boxes.size(); ++from)
            for (const auto& target : model_->boxes[from].targets) {
                out << before << open << from << to << target.second.box << close;
                before = separator;
            }
    }

    request_result_type result = RRT_DEADLOCK;  // unless a pill reaches the model's output
    unsigned long rounds = 0;

private:
    // Returns once no box can run.
    void work() {
        ucontext_t here;
        std::unique_lock<std::mutex> lock(mutex_);
        for (;;) {
            changed_.wait(lock, [this] { return !ready_.empty() || running_ == 0; });
            if (ready_.empty()) return changed_.notify_all();
            task& next = *ready_.front();
            ready_.pop_front();
            ++running_;
            ++rounds;
            if (next.paused == task::pause::returned) next.made_progress = false;
            lock.unlock();
            next.thread = &here;
            entering = &next;
            swapcontext(&here, &next.fiber);
            lock.lock();
            --running_;
            settle(next);  // only now, so that no other thread resumes a fiber not yet left
        }
    }

    void settle(task& paused) {
        switch (paused.paused) {
        case task::pause::yielded:
            return schedule(paused);
        case task::pause::starved:
            paused.now = task::state::blocked;
            return schedule_if_ready(paused);
        case task::pause::returned:
            paused.now = paused.sent_pill ? task::state::finished : task::state::idle;
            if (paused.made_progress) schedule_if_ready(paused);
            return;
        case task::pause::failed:
            paused.now = task::state::finished;
            result = RRT_ERROR;
        }
    }

    void schedule_if_ready(task& waiting) {
        if (waiting.now == task::state::idle ? waiting.can_start()
            : waiting.now == task::state::blocked && !waiting.awaited->envelopes.empty())
            schedule(waiting);
    }

    void schedule(task& ready) {
        ready.now = task::state::scheduled;
        ready_.push_back(&ready);
        changed_.notify_one();
    }

    static void run_fiber() {
        task& self = *entering;
        for (;;) self.leave_thread(run_body(self));
    }

    static task::pause run_body(task& self) {
        try {
            self.box->sync_body();
            return task::pause::returned;
        } catch (const std::exception& error) {
            std::cerr << "a box failed: " << error.what() << '\n';
            return task::pause::failed;
        }
    }

    model_ptr_type model_;
    std::deque<task> tasks_;
    std::vector<std::thread> threads_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<task*> ready_;
    unsigned running_ = 0;
};

}  // namespace stand_in

envelope::envelope(const envelope_descriptor& descriptor, unsigned capacity) : capacity_(capacity) {
    for (std::size_t width : descriptor.column_widths) columns_.emplace_back(width, capacity);
    cut_off(0);
}

void envelope::cut_off(unsigned rows) {
    rows = std::min(rows, capacity_);
    capacity_ -= rows;
    size_ -= std::min(rows, size_);
    starts_.clear();
    for (column& each : columns_) {
        each.first_row_ += rows;
        starts_.push_back(each.get_data<void>());
    }
}

bool basic_box::prefetch_envelope(input_index_type input, unsigned count) {
    return task_.owner.prefetch(task_, input.value, count);
}

bool basic_box::prefetch_envelope(inarc_index_type inarc, unsigned count) {
    return task_.owner.prefetch(task_, inarc.value, count);
}

envelope_ptr_type basic_box::pop_envelope(input_index_type input) {
    return task_.owner.pop(task_, input.value);
}

const envelope_descriptor& basic_box::get_output_descriptor(output_index_type output) const {
    return task_.planned.outputs.at(output.value);
}

mutable_envelope_ptr_type basic_box::allocate(output_index_type output) {
    return std::make_shared<envelope>(get_output_descriptor(output), stand_in::default_capacity);
}

envelope* basic_box::allocate(const envelope_descriptor& descriptor, unsigned count) {
    return new envelope(descriptor, count);
}

void basic_box::send_envelope(output_index_type output, envelope_ptr_type sent) {
    task_.owner.send(task_, output.value, std::move(sent));
}

void basic_box::send_poisoned(output_index_type output) {
    send_envelope(output, std::make_shared<envelope>());
}

void basic_box::yield() { task_.leave_thread(stand_in::task::pause::yielded); }

manager::manager(parameters_ptr_type parameters) {
    auto values = parameters->values;
    values.emplace("SchedulingStrategy", SS_SMP);
    values.emplace("OptimalPlevel", std::thread::hardware_concurrency());
    threads_ = values["SchedulingStrategy"] == SS_SMP ? std::max(1u, values["OptimalPlevel"]) : 1;
}

manager::~manager() = default;

request_id_type manager::create_request(model_ptr_type model) {
    requests_.emplace_back(new stand_in::request(std::move(model)));
    return request_id_type(requests_.size() - 1);
}

void manager::run_request(request_id_type id) { requests_.at(id.value)->start(threads_); }
void manager::wait_on_request(request_id_type id) { requests_.at(id.value)->wait(); }
void manager::destroy_request(request_id_type id) { requests_.at(id.value).reset(); }

void manager::dump_request(request_id_type id, const dot_printer&, std::ostream& out) const {
    requests_.at(id.value)->print(out << "digraph {\n", "  ", " -> ", ";\n", "");
    out << "}\n";
}

void manager::dump_request(request_id_type id, const json_printer&, std::ostream& out) const {
    requests_.at(id.value)->print(out << "[", "[", ", ", "]", ", ");
    out << "]\n";
}

request_result_type manager::get_result(request_id_type id) const {
    return requests_.at(id.value)->result;
}

unsigned long manager::stand_in_rounds(request_id_type id) const {
    return requests_.at(id.value)->rounds;
}

}  // namespace bobox
