// The thesis's yield benchmark, rebuilt on the stand-in for Bobox. A source computes for one unit
// of time, feeds as many workers as there are threads, and yields. A worker computes for two units.
// Usage: yield ROUNDS THREADS [sleep]. With `sleep`, work takes time but no processor, so that
// more threads than cores can run at once.
#include <atomic>
#include <cstdlib>
#include <string>
#include <thread>

#include "run_model.hpp"

unsigned rounds, workers;
bool sleeps;
std::atomic<unsigned long> total;

// A fifth of a unit.
void work() {
    if (sleeps) return std::this_thread::sleep_for(std::chrono::milliseconds(10));
    unsigned long state = 1;
    for (int step = 0; step < 4000000; ++step) state = state * state + step;
    total += state % 1000;
}

// Called through a pointer, so that the analysis sees an ordinary call, as the thesis's did.
void (*const volatile hard_work)() = work;

class source : public bobox::basic_box {
public:
    typedef generic_model<source, bobox::BST_STATEFUL> model;
    using basic_box::basic_box;

    void sync_body() override {
        for (unsigned round = 0; round < rounds; ++round) {
            hard_work(); hard_work(); hard_work(); hard_work(); hard_work();
            for (unsigned output = 0; output < workers; ++output)
                send_value(this, output_index_type(output), round);
            yield();
        }
        send_poisoned(output_index_type(workers));
    }
};

class worker : public bobox::basic_box {
public:
    typedef generic_model<worker, bobox::BST_STATELESS> model;
    BOBOX_BOX_INPUTS_LIST(jobs, 0);
    using basic_box::basic_box;

    void init_impl() override {
        prefetch_envelope(inputs::jobs());
    }

    void sync_body() override {
        total += value_of(pop_envelope(inputs::jobs()));
        for (int i = 0; i < 1; ++i) {
            for (int j = 0; j < 1; ++j) {
                hard_work(); hard_work(); hard_work(); hard_work(); hard_work();
            }
        }
        for (int i = 0; i < 1; ++i) {
            for (int j = 0; j < 1; ++j) {
                hard_work(); hard_work(); hard_work(); hard_work(); hard_work();
            }
        }
    }
};

int main(int count, char** arguments) {
    rounds = std::atoi(arguments[1]);
    workers = std::atoi(arguments[2]);
    sleeps = count > 3;
    std::string outputs, rest = "input -> source[" + std::to_string(workers) + "] -> output; ";
    for (unsigned k = 0; k < workers; ++k) {
        const std::string n = std::to_string(k);
        outputs += "(unsigned), ";
        rest += "Worker<(unsigned)><()> w" + n + "; source[" + n + "] -> w" + n + "; ";
    }
    example_runtime runtime;
    runtime.with<source>("Source").with<worker>("Worker");
    const int status = runtime.run("model main<()><()> { Source<()><" + outputs + "()> source; " + rest + "}", workers);
    std::printf("%lu\n", total.load());
    return status;
}
