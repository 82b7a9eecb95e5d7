"""Compiles each module of `source/` to a library that needs neither Numba nor Python.

    python -m edge.kernels.build [--arch aarch64] [--out DIR] [MODULE...]

Numba's own `pycc` cannot cross-compile and is to be removed, so this takes Numba's LLVM IR and finishes the job with
llvmlite and ld. The assembly is left beside each library, for reading.
"""

import argparse
import importlib
import os
import platform
import subprocess
import tempfile
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).with_name("source")
CPUS = {"x86_64": "x86-64-v3", "aarch64": "generic"}
# Kernels own no memory, so there are no references to count.
NO_REFERENCE_COUNTS = "define void @NRT_incref(ptr %p) { ret void }\ndefine void @NRT_decref(ptr %p) { ret void }"


def compile_module(name: str, arch: str) -> tuple[str, bytes]:
    """The assembly and the object code of one module's exports."""
    # Numba reads these on import. They keep its IR unoptimised, so that nothing is tuned for the build machine.
    os.environ.update(NUMBA_OPT="0", NUMBA_LOOP_VECTORIZE="0", NUMBA_SLP_VECTORIZE="0")
    import llvmlite.binding as llvm

    from edge.kernels.source.language import compile_exports

    exports = compile_exports(importlib.import_module(f"edge.kernels.source.{name}"))
    # Rows are short: unrolled vector loops would leave most of each to the scalar remainder.
    llvm.set_option("", "-force-vector-interleave=1")
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    triple = f"{arch}-unknown-linux-gnu"
    machine = llvm.Target.from_triple(triple).create_target_machine(CPUS[arch], opt=3, reloc="pic", codemodel="small")

    def parse(text: str) -> Any:
        parsed = llvm.parse_assembly(text)
        parsed.triple, parsed.data_layout = triple, str(machine.target_data)
        return parsed

    module = parse(NO_REFERENCE_COUNTS)
    for symbol, function in exports.items():
        part = parse(function.inspect_llvm())
        part.get_function(function.native_name).name = symbol
        module.link_in(part)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in exports:
            value.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    module.verify()
    return machine.emit_assembly(module.clone()), machine.emit_object(module)


def build(name: str, arch: str, out: Path) -> None:
    """Write `<name>.so` and `<name>.s` to `out`."""
    assembly, code = compile_module(name, arch)
    (out / f"{name}.s").write_text(assembly)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        unlinked, linked = Path(scratch, "kernels.o"), Path(scratch, "kernels.so")
        unlinked.write_bytes(code)
        # With `-z defs`, a kernel that allocates or can raise fails here and not on a chair.
        options = ["-shared", "-s", "-z", "defs", "-z", "noexecstack"]
        options += [f"--ignore-unresolved-symbol={symbol}" for symbol in ("memset", "memcpy", "memmove")]
        linker = "ld" if arch == platform.machine() else f"{arch}-linux-gnu-ld"
        subprocess.run([linker, *options, "-o", linked, unlinked], check=True)
        linked.replace(out / f"{name}.so")


def main() -> None:
    parser = argparse.ArgumentParser(description="Compile the kernels whose source is newer than their library.")
    parser.add_argument("modules", nargs="*", help="only these modules of source/")
    parser.add_argument("--arch", choices=CPUS, default=platform.machine())
    parser.add_argument("--out", type=Path, default=SOURCE.with_name("lib"))
    args = parser.parse_args()
    if platform.system() != "Linux" or args.arch not in CPUS:
        parser.error(f"skintrack runs on 64-bit Linux ({', '.join(CPUS)}), not {platform.system()} on {args.arch}")
    args.out.mkdir(parents=True, exist_ok=True)
    sources = sorted(SOURCE.glob("*.py"))
    changed = max(
        path.stat().st_mtime for path in (*sources, Path(__file__), *map(SOURCE.with_name, ("sizes.py", "records.py")))
    )
    for name in args.modules or [path.stem for path in sources if "\n@export\n" in path.read_text(encoding="utf-8")]:
        library = args.out / f"{name}.so"
        if not library.exists() or library.stat().st_mtime < changed:
            build(name, args.arch, args.out)


if __name__ == "__main__":
    main()
