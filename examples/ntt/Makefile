# Needs carry-chain and nvcc on PATH: `make run`, or `make run FIELD=BabyBear LOG_SIZE=24`

FIELD ?= Bn254
LOG_SIZE ?= 22
NVCCFLAGS ?= -arch=native
PROGRAM = ntt-$(FIELD)-$(LOG_SIZE)

.DELETE_ON_ERROR:
.PHONY: run

$(PROGRAM): main.expanded.cu ntt.cuh
	nvcc $(NVCCFLAGS) -std=c++17 -O2 -DFIELD=$(FIELD) -DLOG_SIZE=$(LOG_SIZE) $< -o $@

run: $(PROGRAM)
	./$<

%.expanded.cu: %.cu
	carry-chain expand $< > $@
