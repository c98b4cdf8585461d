# Needs carry-chain and nvcc on PATH: `make && ./subtract`

.DELETE_ON_ERROR:

subtract: subtract.expanded.cu
	nvcc $(NVCCFLAGS) $< -o $@

%.expanded.cu: %.cu
	carry-chain expand $< > $@
