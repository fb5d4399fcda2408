"""Each way in which substitution runs the compiler. What GCC and clang do differently is here."""

from __future__ import annotations

import os

from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.compiler.flags import COLOURS, MODULE_SCANNING
from yalla_lsp.substitute.compiler.process import Job

CLOCK = "yalla_clock"
"""What the preprocessor is made to give for the date and the time."""
WHOLE_FILE = "yalla_whole_file"
"""And, for part of a file, for the macros that depend on how it was reached."""

_NEVER = (*MODULE_SCANNING, "-fmodules", "-fpch-", "-x", "-Winvalid-pch", "-gsplit-dwarf")
_FORCED_INCLUDES = ("-include",)
_NO_HEADER_CLASSES = "-femit-struct-debug-baseonly"
_PREFIX_MAPS = ("-ffile-prefix-map=", "-fdebug-prefix-map=")
# GCC cannot compile some intrinsics unoptimized once they were preprocessed for optimization.
_LEAST_OPTIMIZATION = (
    "-Og -fno-inline -fno-ipa-pure-const -fno-ipa-modref -fno-optimize-sibling-calls".split()
)


class Driver:
    def __init__(self, command: CompileCommand, is_clang: bool, is_terminal: bool = False) -> None:
        self.command, self.is_clang, self._is_terminal = command, is_clang, is_terminal

    @property
    def has_debug_information(self) -> bool:
        levels = [f for f, *_ in self.command.options if f.startswith("-g") and "-" not in f[1:]]
        levels = levels or [f for f, *_ in self.command.options if f.startswith(("-gdw", "-gli"))]
        return bool(levels) and levels[-1] != "-g0"

    @property
    def instruments(self) -> bool:
        """A sanitizer lists the file's variables, and records lines and columns everywhere."""
        return self.command.has("-fsanitize=")

    @property
    def keeps_paths_in_precompiled_header(self) -> bool:
        """Clang makes them absolute, and with such a header does not colour its excerpts."""
        return not self.is_clang

    @property
    def keeps_pragmas_in_precompiled_header(self) -> bool:
        return self.is_clang

    @property
    def misplaces_format_warnings(self) -> bool:
        """GCC points into a format string only if it has seen no line marker."""
        return not self.is_clang

    @property
    def can_hide_bodies(self) -> bool:
        """Whether callers can be kept from learning anything of a function that they can see."""
        return not (self.is_clang and self.command.optimizes)

    @property
    def describes_every_class(self) -> bool:
        """In debug information, that a function can reach. It is most of a small compile's time."""
        return not self.is_clang and self.has_debug_information

    @property
    def splits_debug_information(self) -> bool:
        """Into a second file. Substitution leaves it in the object, and that file empty."""
        return self.command.has("-gsplit-dwarf")

    @property
    def records_macros(self) -> bool:
        return not self.is_clang and self.command.has("-g3", "-ggdb3")

    @property
    def records_checksums(self) -> bool:
        """Of each file, in its debug information."""
        return self.is_clang

    @property
    def warns_of_unused(self) -> bool:
        return self.command.has("-Wall", "-Wunused", "-Werror=", "-Wextra", "-Wmost")

    @property
    def warns_of_unused_fields(self) -> bool:
        """But not of those in a precompiled header."""
        return self.is_clang and self.warns_of_unused

    @property
    def warns_at_special_members(self) -> bool:
        """Of an implicit one that they deprecate, once something uses it."""
        return self.is_clang and self.command.has("-Wextra", "-Wdeprecated", "-Werror=depr")

    @property
    def misses_misleading_indentation(self) -> bool:
        """GCC stops looking for it once it has seen a line marker."""
        asks = ("-Wall", "-Wmisleading-ind", "-Werror=all", "-Werror=misleading-ind")
        is_off = self.command.has("-Wno-misleading-ind") or ("-w",) in self.command.options
        return not self.is_clang and self.command.has(*asks) and not is_off

    def debug_path(self, path: str) -> str:
        """How debug information spells a file."""
        for flag, *_ in reversed(self.command.options):
            old, _, new = flag.partition("=")[2].partition("=")
            if flag.startswith(_PREFIX_MAPS) and path.startswith(old):
                return new + path[len(old) :]
        return path

    def describe(self) -> Job:
        """All that the driver, its configuration and any wrapper make of the command."""
        return self._run(["-###", "-pipe", "-c", self.command.source, "-o", os.devnull])

    def preprocess(self, depfile: str, verbose: bool = False) -> Job:
        """The whole file, with its macros. Its messages are the preprocessor's warnings."""
        options = ["-E", "-dD", *_redefined(CLOCK, "DATE", "TIME", "TIMESTAMP"), *self._quiet()]
        options += ["-MD", "-MF", depfile, "-MT", "object", *(["-v"] if verbose else [])]
        return self._run([*options, "-x", "c++", self.command.source])

    def preprocess_part(self, text: str, with_macros: bool) -> Job:
        options = ["-E", "-w", *(["-dD"] if with_macros else []), *self._quiet()]
        options += _redefined(CLOCK, "DATE", "TIME", "TIMESTAMP")
        options += _redefined(WHOLE_FILE, "BASE_FILE", "INCLUDE_LEVEL")
        return self._run([*options, "-x", "c++", "-"], text, _FORCED_INCLUDES)

    def list_macros(self, source: str, extra: list[str]) -> Job:
        return self._run([*extra, "-E", "-dM", "-w", *self._quiet(), "-x", "c++", source])

    def expand(self, source: str, extra: list[str]) -> Job:
        return self._run([*extra, "-E", "-P", "-w", *self._quiet(), "-x", "c++", source])

    def compile_plainly(self, output: str) -> Job:
        command = self.command
        arguments = [command.compiler, *command.original_flags(), "-c", command.source]
        arguments += ["-MD", "-MF", os.devnull] if command.has("-fdeps-") else []  # or GCC refuses
        return Job([*arguments, "-o", output], command.directory)

    def compile_separably(self, source: str, output: str, extra: list[str]) -> Job:
        """The whole file with its real headers, into atoms, and with at least a line table."""
        debug = [] if self.has_debug_information else ["-g1"]
        return self._run(
            [*self._separable(), *debug, *extra, "-c", "-x", "c++", source, "-o", output]
        )

    def compile_unoptimized(self, preprocessed: str, output: str) -> Job:
        """To assembly, with every function that the file uses."""
        options = ["-w", "-g1", *self._separable(), "-fno-sanitize=all", "-fno-verbose-asm", "-S"]
        options += ["-x", "c++-cpp-output", "-", "-o", output, *self._quiet()]
        job = self._run([*options, "-O0"], preprocessed, _FORCED_INCLUDES).wait()
        if job.status and not self.is_clang:
            return self._run(
                [*options, *_LEAST_OPTIMIZATION], preprocessed, _FORCED_INCLUDES
            ).wait()
        return job

    def assemble(self, assembly: str, output: str) -> Job:
        return self._run(
            ["-w", "-g0", self._uncompressed(), *self._quiet(), "-c", assembly, "-o", output]
        )

    def precompile_light(self, header: str, output: str) -> Job:
        tuning = ["-fpch-instantiate-templates"] if self.is_clang else [_NO_HEADER_CLASSES]
        options = [*self._light(), *tuning, "-Wno-error", "-c", "-x", "c++-header", header]
        return self._run([*options, "-o", output], without=_FORCED_INCLUDES)

    def compile_light(
        self, text: str, precompiled: str | None, output: str, describes_all: bool
    ) -> Job:
        """`text` must begin as `light_opening` says.

        Unless it `describes_all`, debug information may only name the classes of headers.
        """
        header = ["-include-pch", precompiled] if precompiled and self.is_clang else []
        header += [] if describes_all else [_NO_HEADER_CLASSES]
        options = [*self._light(), *header, *self._colour(), "-c", "-x", "c++", "-", "-o", output]
        return self._run(options, text, _FORCED_INCLUDES)

    def light_opening(self, precompiled: str | None) -> str | None:
        """GCC is told of a precompiled header by a pragma, which this gives."""
        return f'GCC pch_preprocess "{precompiled}"' if precompiled and not self.is_clang else None

    @property
    def needs_predefined_macros(self) -> bool:
        """GCC takes the file's name from the text only if it also takes these from it."""
        return not self.is_clang

    def listing_clones(self, path: str) -> list[str]:
        """Has the optimizer say there what it inlined, if it can."""
        return [] if self.is_clang else [f"-fdump-ipa-clones={path}"]

    def beside_source(self) -> list[str]:
        """Lets a copy of the source find the headers that lie beside the original."""
        return ["-iquote", os.path.dirname(self.command.source) or os.curdir]

    def included_first(self, header: str) -> list[str]:
        """After those that the command forces. Clang's driver would take its precompiled form."""
        return ["-Xclang", "-include", "-Xclang", header] if self.is_clang else ["-include", header]

    def precompile_real(self, header: str) -> Job:
        # A header may be saved unchanged. The launcher compares its text.
        tuning = ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
        tuning = tuning if self.is_clang else []
        options = [*tuning, *self._quiet(), "-c", "-x", "c++-header", header]
        return self._run(
            [*options, "-o", self.precompiled_path(header)], first=self.beside_source()
        )

    def compile_with_real(self, header: str, output: str) -> Job:
        """The source itself, whose includes then find their guards set."""
        use = ["-include-pch", self.precompiled_path(header)]
        options = [
            *(use if self.is_clang else ["-include", header]),
            *self._colour(),
            "-pipe",
            "-c",
        ]
        options += ["-x", "c++", self.command.source, "-o", output]
        return self._run(options, without=_FORCED_INCLUDES)

    def precompiled_path(self, header: str) -> str:
        return header + (".pch" if self.is_clang else ".gch")

    def ask(self, question: str) -> str:
        return self._run([question, *self._quiet()]).wait().output.strip()

    def _forced_includes(self) -> list[str]:
        """Meson names one that only its precompiled form answers to."""
        command = self.command
        named = command.values("-include")
        is_text = all(os.path.isfile(command.resolve(name)) for name in named)
        if is_text and not command.has("-include-pch"):
            return named
        from yalla_lsp.project.includes import forced_includes

        paths = forced_includes(command)
        if command.has("-include-pch") and not os.path.isfile(paths[0]):
            raise YallaError(f"no compile command says which header {paths[0]} was made from")
        return [os.path.relpath(p, command.directory) if os.path.isabs(p) else p for p in paths]

    def _light(self) -> list[str]:
        if self.is_clang:
            name = ["-Xclang", "-main-file-name", "-Xclang", os.path.basename(self.command.source)]
            own = [
                "-Wno-undefined-inline",
                "-Wno-undefined-internal",
                "-Wno-gnu-line-marker",
                *name,
            ]
        else:
            own = ["-fpreprocessed", "-fdirectives-only", "-fno-ipa-ra", "-pipe"]
        # Even unused, a template's variable must show that it was instantiated.
        keep = "-fkeep-persistent-storage-variables" if self.is_clang else "-fno-toplevel-reorder"
        return [*self._separable(), *own, *([keep] if self.command.optimizes else [])]

    def _separable(self) -> list[str]:
        """One atom each, none of which stands in for another."""
        if self.is_clang:
            own = ["-fno-addrsig", "-Xclang", "-mno-constructor-aliases"]
        else:
            own = ["-fmerge-constants", "-fno-ipa-icf", "-fno-ipa-stack-alignment"]
        return ["-ffunction-sections", "-fdata-sections", self._uncompressed(), *own]

    def _uncompressed(self) -> str:
        """Some assemblers compress debug information unasked."""
        return "-gz=none" if self.is_clang else "-Wa,--nocompress-debug-sections"

    def _quiet(self) -> list[str]:
        return ["-Qunused-arguments"] if self.is_clang else []

    def _colour(self) -> list[str]:
        """The compiler cannot see the terminal that its messages are passed on to."""
        is_terminal = self._is_terminal and os.environ.get("TERM", "dumb") != "dumb"
        return ["-fdiagnostics-color"] if is_terminal and not self.command.has(*COLOURS) else []

    def _run(
        self,
        options: list[str],
        text: str = "",
        without: tuple[str, ...] = (),
        first: list[str] | None = None,
    ) -> Job:
        command = self.command
        flags = command.flags((*_NEVER, *_FORCED_INCLUDES))
        if "-include" not in without:
            flags += (
                word for header in self._forced_includes() for word in self.included_first(header)
            )
        return Job([command.compiler, *(first or []), *flags, *options], command.directory, text)


def _redefined(value: str, *macros: str) -> list[str]:
    return ["-Wno-builtin-macro-redefined", *(f'-D__{name}__="{value}"' for name in macros)]
