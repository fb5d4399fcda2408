from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yalla_lsp.objects import elf, names

pytestmark = pytest.mark.quick


def symbol(name, binding=elf.STB_LOCAL, kind=elf.STT_FUNC):
    return SimpleNamespace(name=name, binding=binding, type=kind)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("main", ["main"]),
        ("_Z3addii", ["add"]),
        ("_ZL6helperv", ["helper"]),
        ("_Z4show5Point", ["show"]),
        ("_Z4nameB5cxx11v", ["name"]),
        ("_ZNK3geo5Point4normEv", ["geo", "Point", "norm"]),
        ("_ZN12_GLOBAL__N_14tickEv", ["_GLOBAL__N_1", "tick"]),
        ("_ZN5PointC2Ev", ["Point", ""]),
        ("_ZN5PointD0Ev", ["Point", ""]),
        ("_ZNK5PointplERKS_", ["Point", ""]),
        ("_ZNK5PointcviEv", ["Point", ""]),
        ("_Z3maxIiET_S0_S0_", None),
        ("_ZN3BoxIiE3getEv", None),
        ("_ZN5PointC2IiEET_", None),
    ],
)
def test_path(name, path):
    assert names.path(name) == path


@given(st.lists(st.from_regex(r"[A-Za-z][A-Za-z0-9_]{0,11}", fullmatch=True), min_size=2))
def test_path_is_not_misled_by_what_identifiers_hold(scopes):
    nested = "_ZN" + "".join(map(names.mention, scopes))
    assert names.path(f"{nested}Ev") == scopes
    assert names.path(f"{nested}IiEEvv") is None


@pytest.mark.parametrize(
    "name",
    [
        "__tcf_0",
        "__cxx_global_array_dtor",
        "_Z3runi.cold",
        "_ZL3mixi.constprop.0",
        "_GLOBAL__sub_I_main",
        "_Z41__static_initialization_and_destruction_0ii",
        "_ZZ4mainENK3$_0clEv",
        "_ZZ4mainENKUliE0_clEi",
        "_ZN4SlotI8._anon_0E5valueE",
    ],
)
def test_numbered_name_is_stable_only_if_other_files_see_it(name):
    assert not names.is_stable(symbol(name))
    assert names.is_stable(symbol(name, elf.STB_WEAK))


@pytest.mark.parametrize("name", ["_ZL6helperv", "_ZZ4mainE5calls", "_ZL7Utilityv", "__tls_guard"])
def test_stable_local_names(name):
    assert names.is_stable(symbol(name))


def test_labels_are_not_entities():
    assert names.is_entity(symbol("_ZL5count", kind=elf.STT_OBJECT))
    assert not names.is_entity(symbol(".L.str.1", kind=elf.STT_OBJECT))
    assert not names.is_entity(symbol("$x", kind=0))


def test_stem():
    assert names.stem("_Z3runi.part.0.cold") == "_Z3runi"
    assert names.stem("_Z1fI8._anon_0Evv.isra.0") == "_Z1fI8._anon_0Evv"


def test_closed_class():
    assert names.is_closed_class("_ZTVN12_GLOBAL__N_15ShapeE")
    assert not names.is_closed_class("_ZTVN3geo5ShapeE")
    assert not names.is_closed_class("_ZN12_GLOBAL__N_15Shape4areaEv")
