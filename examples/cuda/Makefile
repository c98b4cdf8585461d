# Needs carry-chain and nvcc on PATH: `make && ./subtract`, or `make amounts && ./amounts`

.DELETE_ON_ERROR:

subtract amounts: %: %.expanded.cu
	nvcc $(NVCCFLAGS) $< -o $@

%.expanded.cu: %.cu
	carry-chain expand $< > $@
