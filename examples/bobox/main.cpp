// Runs the mixer on the stand-in for Bobox:
//   g++ -std=c++11 -pthread -Istand_in main.cpp scramble.cpp stand_in/*.cpp && ./a.out
#include "mixer.cpp"

class numbers : public bobox::basic_box {
public:
    typedef generic_model<numbers> model;
    BOBOX_BOX_INPUTS_LIST(start, 0);
    BOBOX_BOX_OUTPUTS_LIST(odd, 0, even, 1);
    using basic_box::basic_box;

    void sync_body() override {
        for (unsigned value = 0; value < 1000; ++value) {
            send_value(this, value % 2 ? outputs::odd() : outputs::even(), value);
            yield();
        }
        send_poisoned(outputs::odd());
        send_poisoned(outputs::even());
    }
};

class checksum : public bobox::basic_box {
public:
    typedef generic_model<checksum> model;
    BOBOX_BOX_INPUTS_LIST(values, 0);
    BOBOX_BOX_OUTPUTS_LIST(done, 0);
    using basic_box::basic_box;

    void init_impl() override { prefetch_envelope(inputs::values()); }

    void sync_body() override {
        auto envelope = pop_envelope(inputs::values());
        if (envelope->is_poisoned()) {
            std::printf("checksum %u\n", sum_);
            send_poisoned(outputs::done());
        } else {
            sum_ = sum_ * 31 + value_of(envelope);
        }
    }

private:
    unsigned sum_ = 0;
};

int main() {
    example_runtime runtime;
    runtime.with<numbers>("Numbers").with<mixer>("Mixer").with<checksum>("Checksum");
    return runtime.run(R"(
        model main<()><()> {
            Numbers<()><(unsigned), (unsigned)> numbers;
            Mixer<(unsigned), (unsigned)><(unsigned)> mixer;
            Checksum<(unsigned)><()> checksum;
            input -> numbers[0] -> [left]mixer -> checksum -> output;
            numbers[1] -> [right]mixer;
        })", 4);
}
