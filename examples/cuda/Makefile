# Needs carry-chain and nvcc on PATH: `make && ./subtract`, and the same for `amounts` and `ecm`

.DELETE_ON_ERROR:

subtract amounts ecm: %: %.expanded.cu
	nvcc $(NVCCFLAGS) $< -o $@

%.expanded.cu: %.cu
	carry-chain expand $< > $@
