# Needs carry-chain and nvcc on PATH, and the sources of sppark and of blst:
#   make SPPARK=path/to/sppark BLST=path/to/blst && ./msm-sppark 22 && ./msm-ours 22
# For BLS12-381 add FIELD=bls12_381 HEADER=bls12-381. Pallas takes semolina in place of blst.

FIELD ?= bn254
HEADER ?= alt_bn128
NVCCFLAGS ?= -arch=native
FLAGS = $(NVCCFLAGS) -std=c++17 -O2 -I$(SPPARK) -I$(BLST)/src -I. -Iadapter -DFEATURE_$(shell echo $(FIELD) | tr a-z A-Z)
LINKED = $(SPPARK)/util/all_gpus.cpp blst.o

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all
all: msm-sppark msm-ours ntt-sppark ntt-ours

%-sppark: %.cu common.cuh blst.o
	nvcc $(FLAGS) -DFIELDS='<ff/$(HEADER).hpp>' $< $(LINKED) -o $@

%-ours: %.cu common.cuh blst.o $(FIELD).expanded.cuh
	nvcc $(FLAGS) -DFIELDS='<$(FIELD).expanded.cuh>' -DPOINT_FORMULA $< $(LINKED) -o $@

%.expanded.cuh: adapter/%.cuh
	carry-chain expand $< > $@

blst.o: $(BLST)/build/assembly.S
	$(CC) -c $< -o $@
