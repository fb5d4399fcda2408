"""Which inputs get a prefetch. In an expectation, `left?` is only likely."""

# ruff: noqa: E501 (a case reads best on one line)
import re

import pytest

from tests.bobox.boxes import DEFAULTS, PRELUDE, analyze, applied, box, expand, fixed
from yalla_lsp.project.settings import PrefetchSettings, SearchSettings, Settings
from yalla_lsp.rewrite.silence import silencing


def offered(text, settings=DEFAULTS):
    findings = analyze(text, settings).findings
    grades = (f.subject + "?" * (not f.is_certain) for f in findings if f.code == "bobox-prefetch")
    return " ".join(sorted(grades))


def check(text, expected):
    assert offered(text) == expected
    fixed(text)


REFILL = """
for (;;) {
    if (at_left >= left_size) {
        auto envelope = pop(left);
        if (envelope->is_poisoned()) { pill(); return; }
        at_left = 0; left_size = envelope->get_size();
        continue;
    }
    if (at_right == right_size) {
        auto envelope = pop(right);
        if (envelope->is_poisoned()) { pill(); return; }
        at_right = 0; right_size = envelope->get_size();
        continue;
    }
    ++at_left; ++at_right;
    send();
}
"""
ZEROES = "unsigned at_left = 0, left_size = 0, at_right = 0, right_size = 0;"
STREAMS = "bobox::input_stream<> l(this, arc(left)), r(this, arc(right));\n"

BODIES = {
    "pop(left); pop(right);": "left right",
    "work();": "",
    "if (flag()) pop(left);": "",
    "if (flag()) { pop(left); pop(right); } else pop(left);": "left",
    "if (pop(left)) pop(right);": "left",
    "if (flag()) pop(left); else if (flag()) pop(left); else pop(left);": "left",
    "if (auto e = pop(left); e->get_size()) work();": "left",
    "if (false) work(); else pop(left);": "left",
    "switch (number()) { case 0: pop(left); break; default: pop(left); pop(right); }": "left",
    "switch (number()) { case 0: pop(left); break; case 1: pop(left); }": "",
    "switch (number()) { case 0: work(); default: pop(left); }": "left",
    "switch (pop(left)->get_size()) { case 0: pop(right); }": "left",
    "flag() ? pop(left) : pop(right);": "",
    "pop(middle) ? pop(left) : pop(left);": "left middle",
    "bool both = pop(left) && pop(right); (void)both;": "left",
    "if (pop(left) || pop(right)) work();": "left",
    "try { pop(left); } catch (...) { pop(right); }": "left",
    "return; pop(left);": "",
    "goto end; pop(left); end: pop(right);": "right",
    "(void)sizeof(pop(left));": "",
    "decltype(pop(left)) e; (void)typeid(pop(right));": "",
    "auto e = pop(left) ?: pop(right);": "left",
    "if constexpr (sizeof(char) == 1) pop(left); else pop(right);": "left",
    "if constexpr (!(1 < 2) || false) pop(left); else pop(right);": "right",
    # Early exits
    "if (pop(left)->is_poisoned()) { pill(); return; } pop(right);": "left right?",
    "if (flag()) throw 1; pop(left);": "left?",
    "if (flag()) { pop(left); return; } pop(right);": "",
    "if (flag()) { pop(left); return; } pop(left);": "left",
    "BOBOX_ASSERT(flag()); pop(left);": "left",
    "BOBOX_ASSERT(pop(left)->is_poisoned());": "left?",
    "if (flag()) std::abort(); pop(left);": "left",
    # Loops
    "while (flag()) pop(left);": "left?",
    "while (flag()) if (flag()) pop(left);": "",
    "while (flag()) work(); pop(left);": "left",
    "while (pop(left)) work();": "left",
    "do pop(left); while (flag());": "left",
    "do work(); while (pop(left));": "left",
    "for (int i = 0; i < 3; ++i) pop(left);": "left",
    "for (int i = 3; i < 3; ++i) pop(left);": "",
    "for (int i = 0; i < number(); ++i) pop(left);": "left?",
    "for (int i = 0; i < 3; ++i) if (flag()) pop(left);": "",
    "for (int i = 0; i < 3; ++i) if (i == 5) pop(left);": "",
    "int all[] = {1, 2}; for (int one : all) { (void)one; pop(left); }": "left",
    "for (;;) { if (pop(left)->is_poisoned()) break; }": "left",
    "for (;;) { if (flag()) pop(left); else pop(right); }": "",
    "while (true) { if (flag()) break; pop(left); }": "left?",
    "while (true) { if (flag()) break; if (flag()) pop(left); }": "",
    "bool done = false; while (!done) done = pop(left)->is_poisoned();": "left",
    "while (!pop(left)->is_poisoned()) work(); pop(right);": "left right?",
    "again: if (flag()) { work(); goto again; } pop(left);": "left",
    # Empty and dead statements
    "if (flag()) { pill(); return;; } pop(left);": "left?",
    "if (flag()) { return; work(); } ;; pop(left);": "left?",
    ZEROES + REFILL.replace("continue;", "continue; /* why */;"): "left right?",
    ZEROES + REFILL.replace("continue;", "{ continue; (void)0; };"): "left right?",
    # Refills
    ZEROES + REFILL: "left right?",
    ZEROES.replace("left_size = 0", "left_size = 9") + REFILL: "right",
    "int at = 0, size = 0; int& other = size; other = 1; if (at == size) pop(left);": "",
    "int at = 0; [&] { ++at; }(); if (at == 0) pop(left);": "",
    "static int runs = 0; if (runs == 0) pop(left);": "",
    "bobox::envelope_ptr_type e; if (!e || flag()) e = pop(left);": "left",
    "auto e = bobox::envelope_ptr_type(); if (!e) e = pop(left);": "left",
    "bobox::envelope_ptr_type e = nullptr; if (!e) e = pop(left);": "left",
    "bobox::envelope_ptr_type e; if (e == nullptr) e = pop(left);": "left",
    "bobox::envelope_ptr_type e; if (e != nullptr) e = pop(left);": "",
    # Cycles
    "send(); pop(left);": "",
    "pop(left); send(); pop(right);": "left",
    "if (flag()) send(); pop(left);": "",
    "pill(); pop(left);": "",
    "if (flag()) { send(); return; } pop(left);": "",
    "for (;;) { pop(left); send(); }": "left",
    "send_envelope(outputs::out(), pop(left));": "left",
    "for (int i = 0; i < 2; ++i) send(); pop(left);": "",
    "std::call_once(*new std::once_flag, [&] { send(); }); pop(left);": "",
    "auto emit = [&] { send(); }; pop(left); emit();": "left",
    "try { work(); pop(left); } catch (...) { send(); pop(left); }": "left?",
    "try { work(); pop(left); } catch (...) { pill(); }": "left",
    # Streams
    STREAMS + "l.eof();": "left",
    STREAMS + "while (!l.eof() && !r.eof()) work();": "left right?",
    STREAMS + "auto& same = r; same.next<int>();": "right",
    STREAMS + "auto* at = &l; at = &r; at->eof();": "",
    "auto made = bobox::input_stream<>(this, arc(left)); made.eof();": "left",
    "auto made = std::make_unique<bobox::input_stream<>>(this, arc(left)); made->eof();": "left",
    # Indices
    "pop_envelope(input_index_type(1));": "right",
    "pop_envelope(input_index_type{2 + 5});": "7",
    "const auto in = inputs::right(); pop_envelope(in);": "right",
    "auto in = inputs::right(); pop_envelope(in);": "right",
    "auto in = inputs::right(); if (flag()) in = inputs::left(); pop_envelope(in);": "",
    "pop_envelope(input_index_type(number()));": "",
    "pop_envelope(flag() ? inputs::left() : inputs::right());": "",
    'pop_envelope(inputs::get_input_by_name("middle"));': "middle",
    "this->pop(left); (*this).pop(right); basic_box::pop(middle);": "left middle right",
    "extern subject* other; other->pop(left);": "",
    # Lambdas
    "auto read = [&] { pop(left); }; (void)read;": "",
    "auto read = [&] { pop(left); }; read();": "left",
    "[this] { pop(left); }();": "left",
    "auto read = [&](auto in) { return pop_envelope(in); }; read(inputs::right());": "right",
    "std::function<void()> read = [&] { pop(left); }; read();": "left",
    "std::function<void()> read = [&] { pop(left); }; read = work; read();": "",
    "auto held = [e = pop(left), n = 1] { return n; }; pop(right); held();": "left right",
    "std::call_once(*new std::once_flag, [&] { pop(left); });": "",
}


@pytest.mark.parametrize("body", BODIES)
def test_body(body):
    check(box(body), BODIES[body])


WRITER = "struct writer { writer(basic_box*) {} ~writer(); void operator<<(int); void put() { *this << 1; } };"
MEMBERS = [
    ("void read() { pop(left); }", "read();", "left"),
    ("void read() { pop(left); }", "if (flag()) read();", ""),
    ("void read() { if (flag()) return; pop(left); }", "read(); pop(right);", "left? right"),
    ("void read(input_index_type in) { pop_envelope(in); }", "read(inputs::right());", "right"),
    ("void read(int n) { pop_envelope(input_index_type(n)); }", "read(0); read(2);", "left middle"),
    ("void read(bobox::input_stream<>& s) { s.eof(); }", STREAMS + "read(r);", "right"),
    ("template <class F> void run(F f) { f(); }", "run([&] { pop(left); });", "left"),
    ("template <int N> void read() { pop_envelope(input_index_type(N)); }", "read<1>();", "right"),
    ("void again() { if (flag()) again(); }", "pop(left); again();", "left"),
    ("void ask() { send(); }", "ask(); pop(left);", ""),
    ("void unseen();", "unseen(); pop(left);", "left?"),
    (
        "std::mutex own; std::string s;",
        "{ std::lock_guard<std::mutex> held(own); } s += 'x'; pop(left);",
        "left",
    ),
    ("static void unseen();", "unseen(); pop(left);", "left"),
    ("std::function<void()> hook;", "hook(); pop(left);", "left?"),
    ("struct writer { basic_box* to; void put(); } out{this};", "out.put(); pop(left);", "left?"),
    ("void (subject::*step)();", "(this->*step)(); pop(left);", "left?"),
    (WRITER + "writer out{this};", "out << 1; pop(left);", "left?"),
    (WRITER + "writer out{this};", "out.put(); pop(left);", "left?"),
    (WRITER + "writer out{this}; static void flush(writer&);", "flush(out); pop(left);", "left?"),
    (WRITER + "std::unique_ptr<writer> out{new writer(this)};", "out->put(); pop(left);", "left?"),
    (WRITER, "{ writer out(this); } pop(left);", "left?"),
    (WRITER, "pop(left); writer out(this); out.put();", "left"),
    ("struct asker { basic_box* to; void ask(); };", "asker{this}.ask(); pop(left);", "left?"),
    ("int ask() { send(); return 1; }", "std::make_pair(pop(left), ask());", ""),
    ("int ask() { send(); return 1; }", "pop(left), ask();", "left"),
    (
        "void read(input_index_type in) { in = inputs::right(); pop_envelope(in); }",
        "read(inputs::left());",
        "",
    ),
    ("void read(int n) { ++n; pop_envelope(input_index_type(n)); }", "read(0);", ""),
    ("int n = 1; int& same = n;", "same = 0; if (n) pop(left);", ""),
    ("int n = 1;", "auto& self = *this; self.n = 0; if (n) pop(left);", ""),
    (
        "int n = 1; static void set(subject*); void init_impl() override { set(this); }",
        "if (n) pop(left);",
        "",
    ),
    ("bool async_body(inarc_index_type) override { return true; }", "pop(left);", "left?"),
    ("void pop_envelope(input_index_type) {}", "pop(left);", ""),
    (ZEROES, REFILL, "left right?"),
    (ZEROES.replace(" = 0", ""), REFILL, ""),
    (ZEROES + " void init_impl() override { left_size = number(); }", REFILL, "right?"),
    (
        ZEROES.replace(" = 0", "")
        + " void init_impl() override { at_left = left_size = at_right = right_size = 0; }",
        REFILL,
        "left right?",
    ),
    ("bool ready = true; void reset() { ready = false; }", "reset(); if (ready) pop(left);", ""),
    ("bobox::input_stream<> in{this, arc(right)};", "in.eof();", "right"),
    (
        "bobox::input_stream<> in; int at;\n"
        "subject(const box_parameters_pack& p) : basic_box(p), in(this, arc(right)), at(0) {}",
        "if (at == 0) in.eof();",
        "right",
    ),
    (
        "std::unique_ptr<bobox::input_stream<>> in;\n"
        "void init_impl() override { in.reset(new bobox::input_stream<>(this, arc(right))); }",
        "in->eof();",
        "right",
    ),
    # What is prefetched already
    ("void init_impl() override { prefetch(left); }", "pop(left); pop(right);", "right"),
    ("void init_impl() override { prefetch_envelope(arc(left), 2); }", "pop(left);", ""),
    ("void init_impl() override { prefetch_envelope(input_index_type(0)); }", "pop(left);", ""),
    ("void all() { prefetch(left); } void init_impl() override { all(); }", "pop(left);", ""),
    (
        "void init_impl() override { prefetch_envelope(input_index_type(number())); }",
        "pop(left);",
        "",
    ),
    ("void init_impl() override;", "pop(left);", ""),
    ("void init_impl() override try { work(); } catch (...) {}", "pop(left);", "left"),
    (
        "void prefetch_envelope(input_index_type) {} void init_impl() override { prefetch(left); }",
        "pop(left);",
        "left",
    ),
]


@pytest.mark.parametrize(("members", "body", "expected"), MEMBERS)
def test_members(members, body, expected):
    check(box(body, members), expected)


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("void put(bobox::basic_box*);", "put(this); pop(left);", "left?"),
        (
            "template <class B> void put(B* b) { b->send_poisoned(B::outputs::out()); }",
            "put(this); pop(left);",
            "",
        ),
        (
            "void take(bobox::basic_box& b, bobox::input_index_type i) { b.pop_envelope(i); }",
            "take(*this, inputs::right());",
            "right",
        ),
        ("#define READ(name) pop_envelope(inputs::name())", "READ(left);", "left"),
        (
            "#define ASSERT(c) do { if (!(c)) throw 1; } while (0)",
            "ASSERT(flag()); pop(left);",
            "left",
        ),
    ],
)
def test_free_functions_and_macros(before, body, expected):
    check(box(body, before=before), expected)


def classes(text):
    inputs = "BOBOX_BOX_INPUTS_LIST(left, 0, right, 1);"
    return PRELUDE + "using bobox::basic_box;\n" + expand(text).replace("INPUTS ", inputs)


BODY = "void sync_body() override { pop(left); }"
CLASSES = {
    "struct a : basic_box { INPUTS void sync_mach_etwas() override { pop(left); } };": "left",
    "struct a : basic_box { INPUTS void other() { pop(left); } };": "",
    "struct a : basic_box { void sync_body() override { pop_envelope(input_index_type(0)); } };": "0",
    f"typedef basic_box base; namespace n {{ struct a final : base {{ INPUTS {BODY} }}; }}": "left",
    f"struct other {{}}; namespace {{ struct a : other, basic_box {{ INPUTS {BODY} }}; }}": "left",
    f"/* struct a : basic_box {{ INPUTS {BODY} }}; */": "",
    "struct a : bobox::runtime { void init_impl() override {} void sync_body() {} };": "",
    "struct a : basic_box { INPUTS void sync_body() override; };"
    "void a::sync_body() { pop(left); }": "left",
    f"struct a : basic_box {{ INPUTS {BODY} void init_impl() override; }}; void a::init_impl() {{}}": "left",
    f"#define BOX(n) struct n : basic_box\nBOX(a) {{ INPUTS {BODY} }};": "left",
    f"#define BOX(n) struct n : basic_box {{ INPUTS {BODY} }}\nBOX(a);": "",
    f"#define INIT void init_impl() override {{}}\nstruct a : basic_box {{ INPUTS INIT {BODY} }};": "",
    f"struct a : basic_box {{ INPUTS {BODY}\n#if 0\nvoid init_impl() {{}}\n#endif\n}};": "",
    "#define SHIFTED(name, n) BOBOX_BOX_INPUTS_LIST(name, n + 1)\n"
    "struct a : basic_box { SHIFTED(left, 0); void sync_body() { pop_envelope(input_index_type(1)); } };": "left",
    # Bases
    f"struct b : basic_box {{ INPUTS }}; struct a : b {{ {BODY} }};": "left",
    f"struct b : basic_box {{ INPUTS void init_impl() {{ prefetch(left); }} }}; struct a : b {{ {BODY} }};": "",
    f"class b : public basic_box {{ void init_impl() {{}} }}; struct a : b {{ INPUTS {BODY} }};": "",
    f"struct b : basic_box {{ void init_impl() final {{}} }}; struct a : b {{ INPUTS {BODY} }};": "",
    f"struct b : basic_box {{ void init_impl(); }}; struct a : b {{ INPUTS {BODY} }};": "",
    f"struct b : basic_box {{ INPUTS {BODY} }}; struct a : b {{}};": "left",
    f"struct b : basic_box {{ INPUTS {BODY} }}; struct a : b {{ void sync_body() {{ work(); }} }};": "",
    f"struct b : basic_box {{ INPUTS {BODY} }};"
    "struct a : b { void sync_body() { b::sync_body(); pop(right); } };": "left left right",
    "struct b : basic_box { virtual void step() = 0; void sync_body() { step(); } };"
    "struct a : b { INPUTS void step() override { pop(right); } };": "right",
    "struct b : basic_box { INPUTS virtual void ask() {} void sync_body() { ask(); pop(left); } };"
    "struct a : b { void ask() override { send_poisoned(output_index_type(0)); } };": "",
    # Templates
    f"template <class T> struct a : basic_box {{ INPUTS {BODY} }};": "left",
    f"template <class T> struct a; template <class T> struct a<T*> : basic_box {{ INPUTS {BODY} }};": "left",
    f"template <class T> struct a; template <> struct a<int> : basic_box {{ INPUTS {BODY} }};": "left",
    "template <class T> struct a : basic_box { INPUTS void sync_body() override; };"
    "template <class T> void a<T>::sync_body() { T value; use(value); pop(left); }": "left",
    "template <int N> struct a : basic_box { INPUTS void sync_body() { if (N) pop(left); } };": "",
    "template <int N> struct a : basic_box { BOBOX_BOX_INPUTS_LIST(left, N + 1, right, 1);"
    "void sync_body() { pop(left); } };": "left",
    "template <class T> struct a : basic_box { INPUTS void sync_body() { T::ask(this); pop(left); } };": "left?",
    "template <class T> struct b : basic_box { INPUTS void init_impl() { work(); } };"
    "template <class T> struct a : b<T> { void sync_body() { this->pop_envelope(b<T>::inputs::left()); } };"
    "template struct a<int>;": "left",
    "template <class D> struct b : basic_box { void sync_body() { static_cast<D*>(this)->step(); } };"
    "struct a : b<a> { INPUTS void step() { pop(right); } };": "right",
    "template <int N> struct a : a<N - 1> { void sync_body() {} };": "",
}


@pytest.mark.parametrize("text", CLASSES)
def test_classes(text):
    check(classes(text), CLASSES[text])


def test_override_ends_with_the_inherited_one():
    base = "struct b : basic_box { INPUTS void init_impl() { prefetch(right); } };\n"
    result = fixed(classes(f"{base}struct a : b {{\n  {BODY}\n}};"))
    assert result.endswith("    prefetch_envelope(inputs::left());\n    b::init_impl();\n  }\n};")


def test_loop_bodies_can_be_left_out():
    settings = Settings(control_flow_search=SearchSettings(search_loop_body=False))
    body = "while (flag()) pop(left); for (int i = 0; i < 2; ++i) { pop(right); break; }"
    assert offered(box("while (flag()) pop(left);"), settings) == ""
    assert offered(box("for (int i = 0; i < 2; ++i) pop(right);"), settings) == "right"
    assert offered(box(body.replace("pop(left)", "work()")), settings) == "right"


@pytest.mark.parametrize(
    ("state", "body", "ending"),
    [
        ("STATELESS", "pop(left);", "prefetch(left);\n    }"),
        ("STATELESS", "pop(left);\nreturn;", "prefetch(left);\n        return;\n    }"),
        ("STATELESS", "pop(left);\nif (flag()) return;\npop(right);", "prefetch(left);\n    }"),
        ("STATELESS", "pop(left);\nreturn;;", "prefetch(left);\n        return;;\n    }"),
        ("STATELESS", "for (;;) if (!pop(left)) return;", None),
        ("STATEFUL", "pop(left);", None),
    ],
)
def test_call_after_execution(state, body, ending):
    settings = Settings(prefetch=PrefetchSettings(call_after_execution=True))
    text = box(body, "void init_impl() override { prefetch(left); prefetch(right); }", state=state)
    result = fixed(text, settings)
    assert result.endswith(expand(ending) + "\n};\n") if ending else result == text
    assert analyze(text).findings == []


def test_a_comment_silences_one_finding():
    above = "// yalla: ignore bobox-prefetch(left)\npop(left); pop(right);\npop(middle);"
    assert offered(box(above)) == "middle right"
    assert offered(box("pop(left); // yalla: ignore bobox-prefetch\npop(right);")) == "right"
    assert offered(box("pop(left); // yalla: ignore bobox-prefetch since it loops")) == ""
    assert offered(box("pop(left); // yalla: ignore bobox-yield")) == "left"


def test_a_silencing_comment_stays_out_of_a_raw_string():
    text = box('const char* s = R"(a\nb)"; pop(left);')
    result = applied(text, [silencing(text, analyze(text).findings[0])])
    assert 'R"(a\n        b)";' in result
    assert offered(result) == ""


def test_names_outside_ascii():
    text = box("pop(left);").replace("left", "levý").encode().decode("latin-1")
    assert analyze(text).findings[0].fix.title == "Insert prefetch for levý"
    assert "prefetch_envelope(inputs::levý());" in fixed(text).encode("latin-1").decode()


TEMPLATES = {
    "template <int N> struct a : basic_box { void sync_body() { READ(N); } }; template struct a<1>;": "N",
    "template <int N> struct a : basic_box { void sync_body() { READ(N + 1); READ(1); } };": "1 N+1",
    "template <int N> struct a : basic_box { void sync_body() { if (flag()) READ(N); } };": "",
    "template <int N> struct a : basic_box { void sync_body() { READ(N + number()); } };": "",
    "template <int N> struct a : basic_box { void sync_body() { int k = 1; ++k; READ(N + k); } };": "",
    "template <class T> struct a : basic_box { void sync_body() { READ(T::in); } };"
    "struct t { enum { in = 2 }; }; template struct a<t>;": "T::in",
    "template <int N> struct a : basic_box { static const int in = N; enum { next = N + 1 };"
    "void sync_body() { const input_index_type i(in); pop_envelope(i); READ(next); } };": "N N+1",
    "template <int N> struct a : basic_box { bobox::input_stream<> s{this, input_to_inarc(input_index_type(N))};"
    "void sync_body() { s.eof(); } };": "N",
    "template <int N> struct a : basic_box { void sync_body() {"
    "bobox::input_stream<> s(this, inarc_index_type(N)); s.eof(); } };": "",
    "template <int N> struct a : basic_box { void take(int n) { READ(n); } template <int M> void get() { READ(M); }"
    "void sync_body() { take(N); get<N + 1>(); this->template get<N + 2>(); } }; template struct a<1>;": "N N+1 N+2",
    "template <int N> struct a : basic_box { void sync_body(); void init_impl(); };"
    "template <int M> void a<M>::sync_body() { READ(M); } template <int K> void a<K>::init_impl() {} template struct a<1>;": "K",
    "template <int N> struct a : basic_box { BOBOX_BOX_INPUTS_LIST(left, N + 1, right, 1);"
    "void sync_body() { pop(left); pop(right); } };": "left right",
    "template <int N> struct b : basic_box { void sync_body() { READ(N); } }; struct a : b<1> {};": "N",
    "template <class, int N> struct b : basic_box { void sync_body() { READ(N); } };"
    "struct a : b<int, 2> { void init_impl() {} };": "2 N",
    "template <class T> struct b : basic_box {}; template <class T, int N> struct a : b<T> {"
    "void sync_body() { this->pop_envelope(bobox::input_index_type(N)); } }; template struct a<int, 1>;": "N",
    "template <int N> struct a : basic_box { static input_index_type in() { return input_index_type(N); }"
    "void sync_body() { pop_envelope(in()); } }; template struct a<1>;": "N",
    "int turn; struct a : basic_box { static int in() { return turn; } void sync_body() { READ(in()); } };": "",
    "template <int M> void take(basic_box* b) { b->pop_envelope(bobox::input_index_type(M)); }"
    "template <int N> struct a : basic_box { void sync_body() { take<N>(this); } }; template struct a<1>;": "N",
    # Packs
    "template <int... N> struct a : basic_box { void sync_body() { (READ(N), ...); } }; template struct a<1, 2>;": "N...",
    "template <int... N> struct a : basic_box { void sync_body() {"
    "bobox::envelope_ptr_type all[] = {READ(N)...}; } }; template struct a<1, 2>;": "N...",
    "template <int... N> struct a : basic_box { void sync_body() { (void)(READ(N) && ...); } };": "",
    "template <int... N> struct a : basic_box { void sync_body() {"
    "((READ(N), send_poisoned(output_index_type(0))), ...); } };": "",
    "struct a : basic_box { template <int... N> void all() { (READ(N), ...); } void sync_body() { all<1, 2>(); } };": "1 2",
}


@pytest.mark.parametrize("text", TEMPLATES)
def test_an_index_from_a_template_argument(text):
    written = re.sub(r"READ\(((?:[^()]|\(\))*)\)", r"pop_envelope(input_index_type(\1))", text)
    check(classes(written), TEMPLATES[text])
