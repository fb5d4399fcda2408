"""Run `yalla check` in a project."""

import json

from tests.bobox.boxes import FLAGS

# Parses much faster than the stand-in.
TINY_BOBOX = """\
#pragma once
namespace bobox {
struct basic_box {
    struct input_index_type { explicit input_index_type(int) {} };
    virtual void init_impl() {}
    virtual void sync_body() {}
    void prefetch_envelope(input_index_type) {}
    void pop_envelope(input_index_type) {}
};
}
"""
TINY_BOX = """\
struct sink : bobox::basic_box {
    void sync_body() override { pop_envelope(input_index_type(INDEX)); }
};
"""


def check(folder, *arguments):
    return folder.run("yalla", "check", *arguments, check=False)


def list_sources(folder, **flags):
    entries = [
        {
            "directory": str(folder.root),
            "file": f"{name}.cpp",
            "arguments": ["g++", *FLAGS, *extra, f"{name}.cpp"],
        }
        for name, extra in flags.items()
    ]
    folder.write("compile_commands.json", json.dumps(entries))
