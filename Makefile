# Homebrew keeps LLVM off the path, and Debian's is found by its name.
ifneq ($(shell command -v brew),)
ifeq ($(shell command -v dpkg-query),)
CARGO = LLVM_SYS_221_PREFIX="$${LLVM_SYS_221_PREFIX:-$$(brew --prefix llvm@22)}" LIBRARY_PATH="$$(brew --prefix)/lib" cargo
endif
endif
CARGO ?= cargo
EXAMPLE = $(CARGO) run --quiet --release --locked --example
OUT = target/demo
# `make demo PHOTO=mine.jpg` filters a photo of your own.
PHOTO ?= $(OUT)/fractal.png

.PHONY: demo test lint llvm ptxas

demo: llvm
	$(CARGO) build --release --locked --examples
	@mkdir -p $(OUT)
	@$(EXAMPLE) fractal $(OUT)/fractal.png
	@$(EXAMPLE) photo "$(PHOTO)" $(OUT)/photo.png
	@$(EXAMPLE) gpu "$(PHOTO)" $(OUT)/gpu.png

test: llvm ptxas
	$(CARGO) test --workspace --all-features --locked

lint: llvm
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --all-features --locked -- -D warnings

llvm ptxas:
	@scripts/setup.sh $@
