// `nvrtc SOURCE -o OUTPUT`: NVRTC as a command, for which any message is an error.

#include <nvrtc.h>
#include <stdio.h>

static char text[1 << 26];

int main(int, char** arguments) {
    fread(text, 1, sizeof(text) - 1, fopen(arguments[1], "rb"));
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, text, arguments[1], 0, nullptr, nullptr) != NVRTC_SUCCESS)
        return 1;
    const char* options[] = {"-std=c++11", "--device-int128"};
    const nvrtcResult outcome = nvrtcCompileProgram(program, 2, options);
    nvrtcGetProgramLog(program, text);
    if (outcome != NVRTC_SUCCESS || text[0] != 0) {
        fputs(text, stderr);
        return 1;
    }
    nvrtcGetPTX(program, text);
    return fputs(text, fopen(arguments[3], "wb")) < 0;
}
