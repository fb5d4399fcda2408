// The stand-in's subset of Bobolang: one model, declarations of boxes, and chains of connections.
#include <cctype>
#include <istream>

#include "plan.hpp"

namespace bobox {
namespace stand_in {
namespace {

bool is_word_part(int c) { return std::isalnum(c) || c == '_' || c == ':'; }

class broadcast : public basic_box {
public:
    broadcast(const box_parameters_pack& parameters, unsigned outputs)
        : basic_box(parameters), outputs_(outputs) {}

private:
    void sync_body() override {
        const envelope_ptr_type popped = pop_envelope(input_index_type(0));
        for (unsigned output = 0; output < outputs_; ++output)
            send_envelope(output_index_type(output), popped);
    }

    unsigned outputs_;
};

class parser {
public:
    parser(std::istream& source, const basic_object_factory& factory)
        : source_(source), factory_(factory) {
        take();
    }

    plan model() {
        expect("model");
        expect("main");
        signature();
        expect("{");
        while (!accept("}")) {
            if (instances_.count(next_)) chain();
            else declaration();
            expect(";");
        }
        return plan_;
    }

private:
    void declaration() {
        const std::string kind = take();
        planned_box declared = signature();
        const unsigned outputs = declared.outputs.size();
        if (kind == "bobox::broadcast")
            declared.kind.create = [outputs](const box_parameters_pack& parameters) {
                return std::unique_ptr<basic_box>(new broadcast(parameters, outputs));
            };
        else
            declared.kind = named(factory_.box_kinds, kind);
        do {
            instances_[take()] = plan_.boxes.size();
            plan_.boxes.push_back(declared);
        } while (accept(","));
    }

    void chain() {
        std::size_t from = named(instances_, take());
        for (std::string output = selector(); accept("->"); output = selector()) {
            const std::string input = selector();
            const std::size_t to = named(instances_, take());
            const planned_box& target = plan_.boxes[to];
            const unsigned index =
                std::isdigit(input[0]) ? std::stoul(input) : target.kind.input_named(input);
            if (index >= target.input_count) BOBOX_THROW("Bobolang: no input " + input);
            plan_.boxes[from].targets[std::stoul(output)] = {to, index};
            from = to;
        }
    }

    std::string selector() {
        if (!accept("[")) return "0";
        std::string chosen = take();
        expect("]");
        return chosen;
    }

    planned_box signature() {
        planned_box found{};
        const bool is_bracketed = next_ == "<";
        found.input_count = ports(is_bracketed).size();
        if (!is_bracketed) expect("->");
        found.outputs = ports(is_bracketed);
        return found;
    }

    std::vector<envelope_descriptor> ports(bool is_bracketed) {
        std::vector<envelope_descriptor> found;
        if (is_bracketed) expect("<");
        for (; accept("("); accept(",")) {
            found.emplace_back();
            for (; !accept(")"); accept(","))
                found.back().column_widths.push_back(named(factory_.type_widths, take()));
        }
        if (is_bracketed) expect(">");
        return found;
    }

    template <class Value>
    static const Value& named(const std::map<std::string, Value>& known, const std::string& name) {
        if (!known.count(name)) BOBOX_THROW("Bobolang: unknown name '" + name + "'");
        return known.at(name);
    }

    std::string take() {
        std::string taken;
        taken.swap(next_);
        char first;
        while (source_ >> first && first == '/' && source_.peek() == '/')
            source_.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
        if (source_) {
            next_ = first;
            if (first == '-') next_ += static_cast<char>(source_.get());
            while (is_word_part(first) && is_word_part(source_.peek()))
                next_ += static_cast<char>(source_.get());
        }
        return taken;
    }
    bool accept(const std::string& token) { return next_ == token && take() == token; }
    void expect(const std::string& token) {
        if (!accept(token)) BOBOX_THROW("Bobolang: expected " + token + " before '" + next_ + "'");
    }

    std::istream& source_;
    const basic_object_factory& factory_;
    std::string next_;
    plan plan_;
    std::map<std::string, std::size_t> instances_{{"input", plan::input}, {"output", plan::output}};
};

}  // namespace
}  // namespace stand_in
}  // namespace bobox

bobox::model_ptr_type bobox::bobolang::compile(std::istream& source,
                                               const basic_object_factory* factory) {
    return std::make_shared<stand_in::plan>(stand_in::parser(source, *factory).model());
}
