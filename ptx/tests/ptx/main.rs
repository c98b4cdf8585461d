//! Tests of the reader and the emulator.

mod read;
